package dataset

import (
	"strconv"
	"strings"
)

// GuardText returns text in a form that is safe as a cell of a CSV file. If a
// spreadsheet would run it as a formula, such as =1+1, it gains a leading
// apostrophe, which data.Read takes off again.
func GuardText(text string) string {
	bare := strings.TrimLeft(text, "' \t\r\n")
	if bare == "" || !strings.ContainsAny(bare[:1], "=+-@") {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "xXiI") {
		return text // a plain signed number
	}
	return "'" + text
}
