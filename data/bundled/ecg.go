package bundled

import (
	"compress/gzip"
	_ "embed" // for the records
	"io"
	"strconv"
	"strings"

	"github.com/mogica/mogica/data/dataset"
)

var (
	//go:embed files/a10.csv.gz
	a10 string
	//go:embed files/a10.fqrs.txt
	a10Beats string
	//go:embed files/a21.csv.gz
	a21 string
	//go:embed files/a21.fqrs.txt
	a21Beats string
)

// FetalECG is a minute of four abdominal leads in pregnancy: 60,000 × 4 at 1 kHz, in µV.
// The two records may be simulated; see SOURCES.md.
type FetalECG struct {
	*dataset.Set
	Beats []int // the rows at which the reference annotation places a fetal heartbeat
}

// FetalA10 returns record a10, which has 175 reference beats.
//
// Source: PhysioNet/Computing in Cardiology Challenge 2013, set A. Licence: ODC-By 1.0.
func FetalA10() FetalECG { return readECG(a10, a10Beats) }

// FetalA21 returns record a21, which has 145 reference beats.
//
// Source: PhysioNet/Computing in Cardiology Challenge 2013, set A. Licence: ODC-By 1.0.
func FetalA21() FetalECG { return readECG(a21, a21Beats) }

func readECG(record, beats string) FetalECG {
	text := must(io.ReadAll(must(gzip.NewReader(strings.NewReader(record)))))
	ecg := FetalECG{Set: readTable(string(text), "PhysioNet/Computing in Cardiology Challenge 2013 "+
		"(Silva et al., 2013; Goldberger et al., 2000), ODC-By 1.0; beats marked by the organisers and their crowd-sourced annotators")}
	for beat := range strings.FieldsSeq(beats) {
		ecg.Beats = append(ecg.Beats, must(strconv.Atoi(beat)))
	}
	return ecg
}
