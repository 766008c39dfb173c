package bundled

import (
	"bytes"
	"embed"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/dataset"
	"github.com/mogica/mogica/data/wav"
)

//go:embed files/*.wav
var voiceFiles embed.FS

// Voices returns ten seconds each of five people reading English aloud:
// 160,000 × 5 at 16 kHz, in [-1, 1). Readers 1, 3 and 5 are women, and 2 and 4
// are men. Their loudness differs.
//
// Source: LibriSpeech. Licence: CC BY 4.0.
func Voices() *dataset.Set {
	set := &dataset.Set{
		X:     mat.NewDense(160000, 5, nil),
		Names: []string{"voice1", "voice2", "voice3", "voice4", "voice5"},
		Credit: "LibriSpeech (Panayotov, Chen, Povey and Khudanpur, 2015), © 2014 Vassil Panayotov, CC BY 4.0; " +
			"read for LibriVox by Karen Savage, John Garvin, Dawn, Fracture and Merryb; cut to 10 s",
	}
	for j, name := range []string{"103-1240-0000", "1040-133433-0000", "1069-133699-0000", "1081-125237-0000", "1098-133695-0000"} {
		file := must(voiceFiles.ReadFile("files/" + name + ".wav"))
		x, rate, err := wav.Read(bytes.NewReader(file), int64(len(file)))
		set.X.SetCol(j, must(x, err).RawMatrix().Data)
		set.Rate = rate
	}
	return set
}
