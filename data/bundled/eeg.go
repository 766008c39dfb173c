package bundled

import (
	_ "embed" // for the recordings
	"strings"

	"github.com/mogica/mogica/data/dataset"
	"github.com/mogica/mogica/data/internal/edf"
)

var (
	//go:embed files/S001R01.edf
	eeg1 string
	//go:embed files/S003R01.edf
	eeg3 string
)

// EEG1 returns subject 1 at rest with open eyes: 9,760 × 64 at 160 Hz, in µV.
// The channels have their 10–10 names, such as Fp1 and FCz. The last 128 rows,
// from 60.2 s on, are zeros that pad the file.
//
// Source: EEG Motor Movement/Imagery Dataset, PhysioNet. Licence: ODC-By 1.0.
func EEG1() *dataset.Set { return readEEG(eeg1) }

// EEG3 returns subject 3, in the same form as [EEG1].
//
// Source: EEG Motor Movement/Imagery Dataset, PhysioNet. Licence: ODC-By 1.0.
func EEG3() *dataset.Set { return readEEG(eeg3) }

func readEEG(file string) *dataset.Set {
	set := must(edf.Read(strings.NewReader(file), int64(len(file)), nil))
	spelling := strings.NewReplacer(".", "", "Z", "z", "FP", "Fp")
	for j, name := range set.Names {
		set.Names[j] = spelling.Replace(strings.ToUpper(name))
	}
	set.Credit = "EEG Motor Movement/Imagery Dataset, PhysioNet (Schalk et al., 2004; Goldberger et al., 2000), ODC-By 1.0; " +
		"recorded by Gerwin Schalk and colleagues, Wadsworth Center"
	return set
}
