package bundled

import (
	_ "embed" // for the tables

	"github.com/mogica/mogica/data/dataset"
	"github.com/mogica/mogica/data/internal/table"
)

var (
	//go:embed files/penguins.csv
	penguins string
	//go:embed files/iris.csv
	iris string
	//go:embed files/wine.csv
	wine string
	//go:embed files/digits.csv
	digits string
)

// Penguins returns four body measurements of 344 penguins, with the labels
// "species", "island", "sex" and "year". Two rows are all NaN; Complete drops them.
//
// Source: Palmer Station LTER. Licence: CC0.
func Penguins() *dataset.Set {
	return readTable(penguins, "Palmer penguins: collected by Kristen Gorman and Palmer Station LTER "+
		"(Gorman, Williams and Fraser, 2014), packaged by Horst, Hill and Gorman (2020), CC0", "year")
}

// Iris returns four measurements, in centimetres, of 150 flowers, with the label "species".
//
// Source: UCI Machine Learning Repository. Licence: CC BY 4.0.
func Iris() *dataset.Set {
	return readTable(iris, "Iris: measured by Edgar Anderson (Fisher, 1936), UCI Machine Learning Repository, CC BY 4.0")
}

// Wine returns 13 chemical measurements of 178 wines, with the label "cultivar".
//
// Source: UCI Machine Learning Repository. Licence: CC BY 4.0.
func Wine() *dataset.Set {
	return readTable(wine, "Wine: M. Forina et al. (PARVUS, Genoa); Aeberhard and Forina, UCI Machine Learning Repository, CC BY 4.0", "cultivar")
}

// Digits returns 1,797 handwritten digits, with the label "digit". A row is an
// 8 × 8 image, line by line, with values from 0 to 16. Three pixels are always 0.
//
// Source: UCI Machine Learning Repository. Licence: CC BY 4.0.
func Digits() *dataset.Set {
	return readTable(digits, "Optical Recognition of Handwritten Digits: compiled and labelled by "+
		"E. Alpaydin and C. Kaynak (1998), UCI Machine Learning Repository, CC BY 4.0", "digit")
}

func readTable(text, credit string, labels ...string) *dataset.Set {
	set := must(table.Text(text, table.Options{Separator: ',', Decimal: '.', Labels: labels}))
	set.Notes, set.Credit = nil, credit
	return set
}
