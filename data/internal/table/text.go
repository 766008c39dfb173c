package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mogica/mogica/data/dataset"
)

// partBytes is about how much text one core takes at a time.
const partBytes = 1 << 18

// Text reads a table from UTF-8 text.
func Text(text string, o Options) (*dataset.Set, error) {
	if strings.Contains(text, "\r") && strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return nil, fmt.Errorf("line %d holds a NUL byte: the file is damaged, or is not text, or is UTF-16 with no byte-order mark", 1+strings.Count(text[:at], "\n"))
	}
	line := 1
	for ; line <= o.Skip && text != ""; line++ {
		_, text, _ = strings.Cut(text, "\n")
	}
	first, rest, _ := strings.Cut(text, "\n")
	if hint, ok := strings.CutPrefix(strings.TrimSuffix(first, "\r"), "sep="); ok && len(hint) == 1 { // Excel's convention
		if text, line = rest, line+1; o.Separator == 0 {
			o.Separator = rune(hint[0])
		}
	}
	if o.Separator == 0 {
		o.Separator = findSeparator(text, o)
	}
	t := table{Options: o, lineWord: "line", parts: split(text, line, o.Separator)}
	return t.read()
}

// split cuts text into parts at line ends that lie outside quotes.
func split(text string, line int, separator rune) []part {
	var parts []part
	for text != "" {
		end, quotes := 0, 0
		for step := partBytes; end < len(text) && (end == 0 || quotes%2 == 1); step = 0 {
			next := len(text)
			if from := end + step; from < next {
				if i := strings.IndexByte(text[from:], '\n'); i >= 0 {
					next = from + i + 1
				}
			}
			end, quotes = next, quotes+strings.Count(text[end:next], `"`)
		}
		lines := strings.Count(text[:end], "\n")
		parts = append(parts, part{delimited{text[:end], line, separator, false}.scan, lines + 1, end + 1})
		text, line = text[end:], line+lines
	}
	return parts
}

// delimited is text whose cells lie between separators. A space stands for any run of spaces and tabs.
type delimited struct {
	text       string
	firstLine  int
	separator  rune
	lazyQuotes bool
}

func (d delimited) scan(visit func(line int, cells []string) bool) error {
	if d.separator == ' ' {
		d.text = strings.ReplaceAll(d.text, "\t", " ")
	}
	if strings.Contains(d.text, `"`) {
		return d.scanQuoted(visit)
	}
	// With no quotes there is nothing to parse, and the cells need not be copied.
	var cells []string
	number, separator := d.firstLine-1, byte(d.separator)
	for line := range strings.SplitSeq(d.text, "\n") {
		line, number, cells = strings.TrimSuffix(line, "\r"), number+1, cells[:0]
		for more := line != ""; more; {
			cell := line
			end := strings.IndexByte(line, separator)
			if more = end >= 0; more {
				cell, line = line[:end], line[end+1:]
			}
			if cell != "" || separator != ' ' {
				cells = append(cells, cell)
			}
		}
		if len(cells) > 0 && !visit(number, cells) {
			break
		}
	}
	return nil
}

func (d delimited) scanQuoted(visit func(line int, cells []string) bool) error {
	r := csv.NewReader(strings.NewReader(d.text))
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = d.separator, d.lazyQuotes, d.separator != '\t'
	r.FieldsPerRecord, r.ReuseRecord = -1, true
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			if bad, ok := errors.AsType[*csv.ParseError](err); ok {
				return fmt.Errorf("line %d: %w; put the whole cell in quotes and double any quote inside it, or pass over a title with Options.Skip", d.firstLine+bad.StartLine-1, bad.Err)
			}
			return err
		}
		if d.separator == ' ' && len(cells) > 1 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if line, _ := r.FieldPos(0); !visit(d.firstLine+line-1, cells) {
			return nil
		}
	}
}

// findSeparator tries each separator on the first rows. Tabs, semicolons and
// bars are seldom there by chance. Commas and spaces also occur inside cells, so
// they compete on how many of the cells they make are numbers.
func findSeparator(text string, o Options) rune {
	first := text
	if from := 4 * partBytes; len(text) > from {
		first = text[:from+strings.IndexByte(text[from:], '\n')+1]
	}
	share := func(separator rune) float64 {
		if !strings.ContainsRune(first, separator) && (separator != ' ' || !strings.Contains(first, "\t")) {
			return 0
		}
		rows, _ := head([]part{{scan: delimited{first, 1, separator, true}.scan}}) // rows up to a fault will do
		o.Separator = separator
		return numberShare(rows, findNumbers(rows, o))
	}
	for _, separator := range "\t;|" {
		if share(separator) > 0 {
			return separator
		}
	}
	commas := 0.0
	if o.Decimal != ',' || strings.Contains(first, `"`) {
		commas = share(',')
	}
	switch {
	case share(' ') > commas:
		return ' '
	case commas == 0 && o.Decimal == ',':
		return ';' // a single column
	}
	return ','
}

// numberShare returns the share of numbers among the cells of the typical rows,
// or 0 if the rows do not look like a table with several columns.
func numberShare(rows []row, n numbers) float64 {
	typical := typicalRows(rows, n)
	if len(typical) == 0 || len(typical[0].cells) < 2 {
		return 0
	}
	width, alike, found := len(typical[0].cells), 0, 0
	later := rows[len(rows)/2:]
	for _, r := range later {
		if len(r.cells) > 1 {
			alike++
		}
	}
	if 2*alike < len(later) || 2*alike == len(later) && len(rows[0].cells) == 1 {
		return 0
	}
	for _, r := range typical {
		for _, cell := range r.cells {
			if _, k := n.read(cell); k.isNumber() {
				found++
			}
		}
	}
	return float64(found) / float64(len(typical)*width)
}
