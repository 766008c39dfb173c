package xlsx

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"
)

const (
	maxUnzipped = 1 << 30 // bytes
	maxCells    = 1 << 25
	firstRows   = 200 // how many rows show what a sheet holds
)

// Cells returns the rows of the named sheet or, with no name, of the one visible
// sheet that holds a table. Numbers come at full precision however they are
// displayed, and dates as ISO 8601 text.
func Cells(r io.Reader, sheet string) (rows [][]string, err error) {
	book, err := excelize.OpenReader(r, excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: maxUnzipped})
	if err != nil {
		return nil, fmt.Errorf("not a readable XLSX workbook; it may be damaged, encrypted, or over 1 GiB unpacked: %w", err)
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	if sheet, err = chooseSheet(book, sheet); err != nil {
		return nil, err
	}
	if rows, err = readRows(book, sheet, true, excelize.TotalRows); err != nil {
		return nil, err
	}
	return rows, restoreText(book, sheet, rows)
}

func chooseSheet(book *excelize.File, name string) (string, error) {
	sheets := book.GetSheetList()
	switch {
	case name != "" && !slices.Contains(sheets, name):
		return "", fmt.Errorf("there is no sheet %q; the sheets are %q", name, sheets)
	case name != "":
		return name, nil
	case len(sheets) == 0:
		return "", errors.New("the workbook has no sheets")
	case len(sheets) == 1:
		return sheets[0], nil
	}
	var tables []string
	for _, sheet := range sheets {
		visible, err := book.GetSheetVisible(sheet)
		if err != nil {
			return "", err
		}
		rows, _ := readRows(book, sheet, true, firstRows) // a sheet that is only a chart has no rows to read
		numeric := slices.DeleteFunc(rows, func(cells []string) bool { return !slices.ContainsFunc(cells, isNumber) })
		if visible && len(numeric) > 1 {
			tables = append(tables, sheet)
		}
	}
	if len(tables) != 1 {
		return "", fmt.Errorf("%d of the sheets %q hold tables of numbers; choose one with Options.Sheet", len(tables), sheets)
	}
	return tables[0], nil
}

// readRows returns up to limit rows of a sheet, as stored or as displayed.
func readRows(book *excelize.File, sheet string, raw bool, limit int) (rows [][]string, err error) {
	it, err := book.Rows(sheet)
	if err != nil {
		return nil, err
	}
	for width := 0; err == nil && len(rows) < limit && it.Next(); {
		var cells []string
		cells, err = it.Columns(excelize.Options{RawCellValue: raw})
		rows, width = append(rows, cells), max(width, len(cells))
		if len(cells) > 0 && len(rows)*width > maxCells {
			err = fmt.Errorf("by row %d the sheet spans more than %d cells; save it as CSV", len(rows), maxCells)
		}
	}
	return rows, errors.Join(err, it.Error(), it.Close())
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

func isTruth(cell string) bool { return cell == "TRUE" || cell == "FALSE" }

// mayShowDates reports whether any of the workbook's styles could display a number as a date.
func mayShowDates(book *excelize.File) bool {
	const firstDateFormat = 14 // the built-in formats before it are all for plain numbers
	for id := 0; ; id++ {
		style, err := book.GetStyle(id)
		if err != nil {
			return false // past the last style
		}
		if style.NumFmt >= firstDateFormat || style.CustomNumFmt != nil {
			return true
		}
	}
}

// restoreText rewrites dates and truth values, which a workbook stores as
// numbers, so that they do not pass for measurements.
func restoreText(book *excelize.File, sheet string, rows [][]string) error {
	// Reading the sheet again, as displayed, doubles the time, so plain numbers are spared it.
	shown, err := readRows(book, sheet, false, firstRows)
	hasTruth := func(cells []string) bool { return slices.ContainsFunc(cells, isTruth) }
	if err == nil && len(rows) > firstRows && (mayShowDates(book) || slices.ContainsFunc(shown, hasTruth)) {
		shown, err = readRows(book, sheet, false, excelize.TotalRows)
	}
	if err != nil {
		return err
	}
	props, err := book.GetWorkbookProps()
	if err != nil {
		return err
	}
	asDate := func(v float64) string {
		at, err := excelize.ExcelDateToTime(float64(int(v)), props.Date1904 != nil && *props.Date1904)
		if err != nil {
			return strconv.FormatFloat(v, 'g', -1, 64)
		}
		within := time.Duration((v - float64(int(v))) * 24 * float64(time.Hour)).Round(time.Microsecond)
		return at.Add(within).Format("2006-01-02 15:04:05.999999")
	}
	date := regexp.MustCompile(`\d:\d|\d[-/.]\d+[-/.]\d|^\d+[-/]\d+$|(?i:\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))|\d[年月]`)
	for i, cells := range shown[:min(len(shown), len(rows))] {
		for j, cell := range cells[:min(len(cells), len(rows[i]))] {
			v, err := strconv.ParseFloat(rows[i][j], 64)
			switch {
			case err != nil || isNumber(cell):
			case isTruth(cell):
				rows[i][j] = strconv.FormatBool(v != 0)
			case date.MatchString(cell):
				rows[i][j] = asDate(v)
			}
		}
	}
	return nil
}
