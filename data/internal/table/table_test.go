package table

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mogica/mogica/data/dataset"
)

// summary writes a set's names, values, label names and rate on one line.
func summary(s *dataset.Set) string {
	text := fmt.Sprint(s.Names, s.X.RawMatrix().Data)
	for _, l := range s.Labels {
		text += fmt.Sprint(" ", l.Name, l.Values)
	}
	if s.Time != nil || s.Rate != 0 {
		text += fmt.Sprintf(" %g Hz", s.Rate)
	}
	return text
}

const (
	clean    = "[a b] [1.5 -2 3 4.25]"
	unnamed2 = "[x1 x2] [1.5 -2 3 4.25]"
)

var readable = []struct {
	name, text, want string
	o                Options
}{
	{name: "clean", text: "a,b\n1.5,-2\n3,4.25\n", want: clean},
	{name: "no last line end", text: "a,b\n1.5,-2\n3,4.25", want: clean},
	{name: "CRLF", text: "a,b\r\n1.5,-2\r\n3,4.25\r\n", want: clean},
	{name: "CR", text: "a,b\r1.5,-2\r3,4.25\r", want: clean},
	{name: "tabs", text: "a\tb\n1.5\t-2\n3\t4.25\n", want: clean},
	{name: "spaces", text: "  a    b \n1.5   -2\n  3\t4.25\n", want: clean},
	{name: "bars", text: "a|b\n1.5|-2\n3|4.25\n", want: clean},
	{name: "semicolons and commas", text: "a;b\n1,5;-2\n3;4,25\n", want: clean},
	{name: "semicolons and points", text: "a;b\n1.5;-2\n3;4.25\n", want: clean},
	{name: "spaces and commas", text: "a b\n1,5 -2\n3 4,25\n", want: clean},
	{name: "quoted commas", text: "a,b\n\"1,5\",-2\n3,\"4,25\"\n", want: clean},
	{name: "sep line", text: "sep=;\na;b\n1,5;-2\n3;4,25\n", want: clean},
	{name: "padding", text: " a , b \n 1.5 ,\u00a0−2\n3, \"4.25\"\n", want: clean},
	{name: "trailing separators", text: "a,b\n1.5,-2,\n3,4.25,\n", want: clean},
	{name: "blank rows", text: "\n\na,b\n\n1.5,-2\n,\n  \n3,4.25\n\n", want: clean},
	{name: "title", text: "Run 7, May 2020\n\na,b\n1.5,-2\n3,4.25\n", want: clean},
	{name: "padded title", text: "My results;\na;b\n1,5;-2\n3;4,25\n", want: clean},
	{name: "settings above", text: "Subject,Ann\nGain,1000\na,b\n1.5,-2\n3,4.25\n", want: clean},
	{name: "settings between spaces", text: "Gain = 24\nRate: 5\n1.5 -2 0\n3 4.25 1\n", want: "[x1 x2 x3] [1.5 -2 0 3 4.25 1] 5 Hz"},
	{name: "a bare rate", text: "rate = 500\na,b\n1.5,-2\n3,4.25\n", want: clean + " 500 Hz"},
	{name: "other rates", text: "Heart rate = 60\nBaud rate: 9600\nRate = 3 ml/min\na,b\n1.5,-2\n3,4.25\n", want: clean},
	{name: "a rate in JSON", text: "# {\"id\": 7, \"sampling rate\": 100}\n1.5\t-2\n3\t4.25\n", want: unnamed2 + " 100 Hz"},
	{name: "time per sample", text: "2 msec/sample\na\tb\n1.5\t-2\n3\t4.25\n", want: clean + " 500 Hz"},
	{name: "no known unit", text: "flow,turbidity\ncfs,NTU\n1,2\n", want: "[flow turbidity] [1 2]"},
	{name: "codes below the names", text: "# gauge\nsite_no\tflow\t7_stage\n15s\t14n\t12n\nA\t1\t2\n", want: "[flow 7_stage] [1 2] site_no[A]"},
	{name: "a numbered site", text: "site_no\tflow\n01646500\t1\n01646500\t2\n", want: "[flow] [1 2] site_no[01646500 01646500]"},
	{name: "a date in parts, below two marked lines", text: "#YY MM hh mm wind\n#yr mo hr mn m/s\n2024 01 00 10 5.2\n", want: "[wind] [5.2] YY[2024] MM[01] hh[00] mm[10]"},
	{name: "millimetres alone", text: "mm,a\n7,2\n", want: "[mm a] [7 2]"},
	{name: "units in a comment", text: "# t a b\n# ms mV mV\n0 1.5 -2\n2 3 4.25\n", want: clean + " 500 Hz"},
	{name: "remarks below the units", text: "Time,Voltage\ns,V\nraw,filtered\n0,1.5\n0.5,2\n", want: "[Voltage] [1.5 2] 2 Hz"},
	{name: "one remark below the units", text: "Depth,Load\nmm,N\n,Sample1\n400,1.5\n", want: "[Depth Load] [400 1.5]"},
	{name: "a setting of words", text: "Subject,Ann\na,b\n1.5,-2\n3,4.25\n", want: clean},
	{name: "a setting for each column", text: "Coupling,AC,DC\nTIME,a,b\n0,1.5,-2\n0.5,3,4.25\n", want: clean + " 2 Hz"},
	{name: "a form's second row", text: "Form ID,Start Date,Rate tea,Rate rain\n,,Response,Open\nx,y,1,2\n", want: "[Rate tea Rate rain] [1 2] Form ID[x] Start Date[y]"},
	{name: "stamps to the minute", text: "at,a\n2024-01-01 10:00,1\n2024-01-01 10:01,2\n", want: "[a] [1 2] at[2024-01-01 10:00 2024-01-01 10:01] 0.01666666666667 Hz"},
	{name: "R's fixed decimals", text: "\"id\",\"a\"\n7.00000,1.5\n3.00000,2\n", want: "[a] [1.5 2] id[7.00000 3.00000]"},
	{name: "a written file saved again", text: "time (4 Hz),a\n0,1\n0.26,2\n0.4,3\n0.75,4\n", want: "[a] [1 2 3 4] 4 Hz"},
	{name: "a title above one column", text: "My data\n\na\n1.5\n3\n", want: "[a] [1.5 3]"},
	{name: "units below long names", text: "left arm,right arm\nmV,odd\n1,2\n", want: "[left arm right arm] [1 2]"},
	{name: "a word above numbered names", text: "t,1,2\n0,1.5,-2\n0.5,3,4.25\n1,1,1\n", want: "[1 2] [1.5 -2 3 4.25 1 1] 2 Hz"},
	{name: "a second time", text: "time_s,time_ms,a\n0,0,1\n1,1000,2\n", want: "[a] [1 2] time_ms[0 1000] 1 Hz"},
	{name: "a subtotal for each group", text: "who,a\nAl,1\nTotal,1\nBo,2\nTotal,2\n", want: "[a] [1 1 2 2] who[Al Total Bo Total]"},
	{name: "identifiers with a letter", text: "id,a\n1,1.5\n2b,2\n3,4\n", want: "[a] [1.5 2 4] id[1 2b 3]"},
	{name: "a title of single words", text: "Trial,Reaction,Pilot\nage,height,weight\n1,2,3\n", want: "[age height weight] [1 2 3]"},
	{name: "such a title, and units", text: "Site,Forest,North\nwind,CO2,H2O\nm/s,ppm,ppm\n1,2,3\n", want: "[wind CO2 H2O] [1 2 3]"},
	{name: "SoX", text: "; Sample Rate 8\n; Channels 2\n 1.5 -2\n 3 4.25\n", want: unnamed2 + " 8 Hz"},
	{name: "a footnote", text: "who,a,b\nAl,1.5,-2\nBo,3,4.25\nTotal,4.5,2.25\n,,\nSource: our survey,,\n", want: clean + " who[Al Bo]"},
	{name: "a closing line", text: "1.5\t-2\n3\t4.25\n>>End of data<<\n", want: unnamed2},
	{name: "a last label with no values", text: "who,a\nIsle of Man,\nChad,1\nNew York,\n", want: "[a] [NaN 1 NaN] who[Isle of Man Chad New York]"},
	{name: "a setting above one column", text: "Sample rate = 2 kHz\n1.5\n3\n", want: "[x1] [1.5 3] 2000 Hz"},
	{name: "a stated interval", text: "Sample Interval (ms);0,5\na;b\n1,5;-2\n3;4,25\n", want: clean + " 2000 Hz"},
	{name: "a rate that the times contradict", text: "# fs: 10\ntime_s,a\n0,1\n.1,2\n9,3\n", want: "[a] [1 2 3] 0 Hz"},
	{name: "a last line cut off", text: "a,b\n1.5,-2\n3,4.25\n7", want: clean},
	{name: "an empty column", text: "a,c,b\n1.5,,-2\n3,,4.25\n", want: clean},
	{name: "halves in quotes", text: "a,b\n\"1,5\",2\n\"2,5\",3\n", want: "[a b] [1.5 2 2.5 3]"},
	{name: "a title as wide as the names", text: "Run 7,May 2020,Ann\nleft arm EMG,right arm EMG,c\n1,2,3\n", want: "[left arm EMG right arm EMG c] [1 2 3]"},
	{name: "missing times", text: "t,a\n,1\n.1,2\n.2,3\nNA,4\n.4,5\n", want: "[a] [1 2 3 4 5] 10 Hz"},
	{name: "a missing stamp at midnight", text: "at,a\n23:59:59,1\n,2\n00:00:01,3\n", want: "[a] [1 2 3] at[23:59:59  00:00:01] 1 Hz"},
	{name: "a rising speed", text: "v,a\nm/s,V\n0,1\n1,2\n", want: "[v a] [0 1 1 2]"},
	{name: "a name that starts like the time's", text: "t_max,s_x\n0,1\n1,2\n", want: "[t_max s_x] [0 1 1 2]"},
	{name: "names marked as text", text: "'400,'NA\n1.5,2\n", want: "[400 NA] [1.5 2]"},
	{name: "R's quotes", text: "\"t\",\"id\",\"a\"\n0,7,1.5\n0.5,3,2\n", want: "[a] [1.5 2] id[7 3] 2 Hz"},
	{name: "settings split like the table", text: "Interval=\t0.5 s\nRange=\t10 V\nGain:\t2\n1.5\t-2\n3\t4.25\n", want: unnamed2 + " 2 Hz"},
	{name: "settings without spaces", text: "fs=500\ngain=24\n1.5\n3\n", want: "[x1] [1.5 3] 500 Hz"},
	{name: "names with an equals sign", text: "T=1,T=2\n1.5,-2\n", want: "[T=1 T=2] [1.5 -2]"},
	{name: "JSON in a comment", text: "# {\"device\": \"a\"}\n1.5\t-2\n3\t4.25\n", want: unnamed2},
	{name: "unusual units", text: "Depth,Salt,O2\nfathoms,PSU,umol/kg\n1,2,3\n", want: "[Depth Salt O2] [1 2 3]"},
	{name: "units and statistics", text: "Logger 7\nTS,Batt,Air\nTS,Volts,Deg C\n,Min,Avg\nx,2,3\n", want: "[Batt Air] [2 3] TS[x]"},
	{name: "short questions above JSON", text: "Q1,Q2,Time taken\nAge,Tea,Time taken\n{1},{2},{3}\n1,2,3\n5,1,2\n", want: "[Q1 Q2 Time taken] [1 2 3 5 1 2]"},
	{name: "JSON and trailing separators", text: "Q1,Q2,Q3,\nAge,Tea,Rain,\n{1},{2},{3},\n1,2,3,\n", want: "[Q1 Q2 Q3] [1 2 3]"},
	{name: "decimals in order", text: "a;b\n1,2;3,4\n5,6;7,8\n", want: "[a b] [1.2 3.4 5.6 7.8]"},
	{name: "comments", text: "# made today\n# a b\n1.5 -2\n# pause\n3 4.25\n", want: clean},
	{name: "units", text: "a,b\nµV,m/s\n1.5,-2\n3,4.25\n", want: clean},
	{name: "dashes for units", text: "a,b\n-,-\n1.5,-2\n3,4.25\n", want: clean},
	{name: "no header", text: "1.5,-2\n3,4.25\n", want: unnamed2},
	{name: "title and no header", text: "My results\n1.5,-2\n3,4.25\n", want: unnamed2},
	{name: "semicolons and no header", text: "1,5;-2\n3;4,25\n", want: unnamed2},
	{name: "one column", text: "a\n1.5\n\"\"\n2\n", want: "[a] [1.5 NaN 2]"},
	{name: "one row", text: "1,2,3", want: "[x1 x2 x3] [1 2 3]"},
	{name: "missing cells", text: "a,b\nNA,NaN\n#N/A,1\n,2\n3,n/a\n", want: "[a b] [NaN NaN NaN 1 NaN 2 3 NaN]"},
	{name: "missing first row, no header", text: "NA,NA\n1.5,2\n", want: "[x1 x2] [NaN NaN 1.5 2]"},
	{name: "missing between tabs", text: "a\tb\tc\n1\t\t3\n\t5\t6\n", want: "[a b c] [1 NaN 3 NaN 5 6]"},
	{name: "a label like a unit", text: "sex,a\nm,NA\nf,2\n", want: "[a] [NaN 2] sex[m f]"},
	{name: "labels with spaces", text: "site\ta\nplot 1\t1.5\nplot 2\t2\n", want: "[a] [1.5 2] site[plot 1 plot 2]"},
	{name: "labels with separators", text: "site,a\n\"x;y,\nz\",1.5\nq;r,2\n", want: "[a] [1.5 2] site[x;y,\nz q;r]"},
	{name: "labels and no header", text: "5.1,oak\n4.9,elm\n", want: "[x1] [5.1 4.9] x2[oak elm]"},
	{name: "pandas index", text: ",a,b\n0,1.5,-2\n1,3,4.25\n", want: clean + " x1[0 1]"},
	{name: "pandas index, one column", text: ",a\n0,1.5\n1,3\n", want: "[a] [1.5 3] x1[0 1]"},
	{name: "pandas names", text: "0,1,2\n.5,1.5,2.5\n", want: "[0 1 2] [0.5 1.5 2.5]"},
	{name: "pandas index and names", text: ",0,1\n0,1.5,-2\n1,3,4.25\n", want: "[0 1] [1.5 -2 3 4.25] x1[0 1]"},
	{name: "R row names", text: "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3 4.25\n", want: clean + " x1[1 2]"},
	{name: "identifiers", text: "ID,a,b\n907,1.5,-2\n13,3,4.25\n", want: clean + " ID[907 13]"},
	{name: "sample numbers", text: "a,Sample,b\n1.5,100,-2\n3,101,4.25\n", want: clean + " Sample[100 101]"},
	{name: "names like units", text: "t,v\ns,V\n0,1\n1,2\n", want: "[v] [1 2] 1 Hz"},
	{name: "Unix time", text: "timestamp,a,b\n1700000000.00,1.5,-2\n1700000000.01,3,4.25\n", want: clean + " 100 Hz"},
	{name: "total row", text: "who,a,b\nAl,1.5,-2\nBo,3,4.25\nTotal,4.5,2.25\n", want: clean + " who[Al Bo]"},
	{name: "mean and deviation", text: "who,a,b\nAl,1.5,-2\nMax,3,4.25\n\nMean,2.25,1.1\nSD,1.06,4.4\n", want: clean + " who[Al Max]"},
	{name: "range and mean", text: "who,a,b\nAl,1.5,-2\nBo,3,4.25\nMin,1.5,-2\nMax,3,4.25\nMean,2.25,1.1\n", want: clean + " who[Al Bo]"},
	{name: "a state, not a deviation", text: "who,a,b\nND,1.5,-2\nSD,3,4.25\n", want: clean + " who[ND SD]"},
	{name: "a group called mean", text: "how,a\nraw,1\nmean,2\nmean,3\n", want: "[a] [1 2 3] how[raw mean mean]"},
	{name: "years and classes", text: "a,Year,b,class\n1.5,2009,-2,2\n3,2007,4.25,NA\n", want: clean + " Year[2009 2007] class[2 NA]"},
	{name: "a measured target", text: "a,target\n1,2.5\n3,4\n", want: "[a target] [1 2.5 3 4]"},
	{name: "joined identifiers", text: "SubjectID,a,b\n907,1.5,-2\n13,3,4.25\n", want: clean + " SubjectID[907 13]"},
	{name: "a name that ends in id", text: "acid,LIPID\n9,1\n3,4\n", want: "[acid LIPID] [9 1 3 4]"},
	{name: "repeated names", text: "a,a,a (2)\n1,2,3\n", want: "[a a (3) a (2)] [1 2 3]"},
	{name: "thousands", text: "a\tb\n1,234.5\t1,234\n2\t1 000 000\n", want: "[a b] [1234.5 1234 2 1e+06]"},
	{name: "German thousands", text: "a;b\n1.234,5;3.750\n2;900\n", want: "[a b] [1234.5 3750 2 900]"},
	{name: "seconds", text: "'Elapsed time','a','b'\n'seconds','uV','uV'\n0.000,1.5,-2\n0.001,3,4.25\n", want: clean + " 1000 Hz"},
	{name: "milliseconds", text: "a,Time (ms),b\n1.5,0,-2\n3,4,4.25\n", want: clean + " 250 Hz"},
	{name: "unknown unit of time", text: "time,a,b\n0,1.5,-2\n4,3,4.25\n", want: clean + " 0 Hz"},
	{name: "years in a row of units", text: "time,a,b\n[yr],[mV],[mV]\n0,1.5,-2\n0.25,3,4.25\n", want: clean + " 0 Hz"},
	{name: "a spreadsheet's dates", text: "date,a,b\n45000,1.5,-2\n45000.25,3,4.25\n", want: clean + " 0 Hz"},
	{name: "dates as digits", text: "a,b,visit_date\n1.5,-2,20240131\n3,4.25,20230105\n", want: clean + " visit_date[20240131 20230105]"},
	{name: "a missed sample", text: "t,a\n0,1\n.1,2\n.2,3\n.4,4\n.5,5\n", want: "[a] [1 2 3 4 5] 0 Hz"},
	{name: "times of day", text: "at,a,b\n10:00:00.0,1.5,-2\n10:00:00.5,3,4.25\n", want: clean + " at[10:00:00.0 10:00:00.5] 2 Hz"},
	{name: "a measured time", text: "time,a\n5,1\n2,2\n7,3\n", want: "[time a] [5 1 2 2 7 3]"},

	{"Channels", "t,a,b,c\n0,1,oops,3\n1,4,5,6\n", "[c t] [3 0 6 1] b[oops 5]", Options{Channels: []string{"c", "t"}}},
	{"Labels", "a,class\n1.5,01\n2,02\n", "[a] [1.5 2] class[01 02]", Options{Labels: []string{"class"}}},
	{"Missing", "a,b\n-999,1\n2,lost\n", "[a b] [NaN 1 2 NaN]", Options{Missing: []string{"-999", "lost"}}},
	{"Missing, written another way", "a,b\n-999.00,1\n2,0\n", "[a b] [NaN 1 2 0]", Options{Missing: []string{"-999", "lost"}}},
	{"Decimal comma", "a\n1,5\n2,25\n", "[a] [1.5 2.25]", Options{Decimal: ','}},
	{"Decimal point", "a\tb\n1,234\t5\n", "[a b] [1234 5]", Options{Decimal: '.'}},
	{"Skip", "5\" disc\n7,8\na,b\n1.5,-2\n3,4.25\n", clean, Options{Skip: 2}},
	{"Header", "400,410\n1.5,2.5\n", "[400 410] [1.5 2.5]", Options{Header: true}},
	{"Header, and units", "400,410\nV,V\n1.5,2.5\n", "[400 410] [1.5 2.5]", Options{Header: true}},
	{"NoHeader", "400,410\n1.5,2.5\n", "[x1 x2] [400 410 1.5 2.5]", Options{NoHeader: true}},
	{"Separator", "a:b\n1.5:-2\n3:4.25\n", clean, Options{Separator: ':'}},
}

func TestReadsTablesAsPeopleSaveThem(t *testing.T) {
	for _, c := range readable {
		set, err := Text(c.text, c.o)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := summary(set); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

var refused = []struct{ name, text, want string }{
	{"stray word", "a,b\n1,2\n\n3,oops\n5,6\n", `line 4, column 2 ("b"): "oops"`},
	{"stray word in the first row", "a,b\noops,2\n3,4\n5,6\n", `line 2, column 1 ("a")`},
	{"stray word, one column", "a\noops\n3\n5\n", `line 2, column 1 ("a")`},
	{"stray word beside a label", "who,a\nAl,oops\nBo,3\nCy,5\n", `line 2, column 2 ("a")`},
	{"stray word, no header", "oops,2.5\n3,4\n5,6\n", `line 1, column 1`},
	{"a first row of faults", "a,b\nERR,ERR\n3,4\n5,6\n", `line 2, column 1`},
	{"stray word in the time", "time,a\n0,1\nx,2\n2,3\n", `line 3, column 1`},
	{"second header", "a,b\n1,2\na,b\n3,4\n", `line 3, column 1 ("a"): "a" repeats the names`},
	{"overflow", "a,b\n1,2\n1e999,4\n5,6\n", `line 3, column 1`},
	{"units in cells", "a,b\n1,2 mV\n3,4 mV\n", "take off its unit"},
	{"complex numbers", "a,b\n1,(2+1j)\n3,(4-2j)\n", "not a plain number"},
	{"percentages", "a,b\n1,2%\n3,4%\n", "Options.Labels"},
	{"short row", "a,b\n1,2\n3,4\n5\n", "line 4"},
	{"short first row", "a,b,c\n1,2\n3,4,5\n6,7,8\n", "line 2"},
	{"long row", "a,b\n1,2\n3,4,5\n6,7\n", "line 3"},
	{"open quote", "a,b\n1,\"x\n2,y\n", "line 2"},
	{"both marks", "a;b\n1,5;2,5\n3.5;4,5\n", "different decimal mark"},
	{"thousands or decimals", "a\tb\n1,234\t5,678\n", "Options.Decimal"},
	{"thousands among fractions", "a\tb\n1,234\t5\n1.5\t6\n", "Options.Decimal"},
	{"one column or two", "a\n1,5\n2,25\n", "Options.Decimal"},
	{"one column or two, no header", "1,05\n2,25\n", "Options.Decimal"},
	{"unquoted decimal commas", "a,b\n1,5,2,5\n3,5,4,5\n", "put quotes around"},
	{"names or data", "400,410\n1.5,2.5\n", "Options.Header"},
	{"choices in any order", "a,b\n1,\"2,1\"\n2,3\n", "list of choices"},
	{"choices between semicolons", "a;b\n1;1,2\n2;3\n5;2,4\n4;1,3\n", "list of choices"},
	{"a first row of excuses", "a,b,c\nno answer given,no answer given,no answer given\n1,2,3\n4,5,6\n", "line 2, column 1"},
	{"only names", "a,b\n", "no numbers"},
	{"only a clock", "time\n0\n1\n", "Options.Channels"},
	{"blank", " \n\n", "empty"},
	{"binary", "a,b\n1,\x00", "NUL"},
}

func TestRefusesWhatItCannotBeSureOf(t *testing.T) {
	for _, c := range refused {
		if set, err := Text(c.text, Options{}); err == nil {
			t.Errorf("%s: read as %s", c.name, summary(set))
		} else if !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %q does not mention %q", c.name, err, c.want)
		}
	}
}

func generate(header string, rows int, line func(i int) string) string {
	var b strings.Builder
	b.WriteString(header)
	for i := range rows {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}

func TestNamelessClocksAndCountersAreNotChannels(t *testing.T) {
	for _, c := range []struct {
		first func(i int) float64
		rate  float64
	}{
		{func(i int) float64 { return float64(i + 1) }, 0},
		{func(i int) float64 { return 400 + float64(i)/2 }, 0}, // wavelengths
		{func(i int) float64 { return math.Round(float64(i)/360*1000) / 1000 }, 360},
	} {
		set, err := Text(generate("", 2000, func(i int) string { return fmt.Sprint(c.first(i), math.Sin(float64(i))) }), Options{})
		if err != nil || len(set.Names) != 1 || set.Rate != c.rate || len(set.Notes) == 0 {
			t.Errorf("want one channel at %g Hz and a note, got %v, %v", c.rate, set, err)
		}
	}
}

func TestCountersAndClocksUnderAnyNameAreNotChannels(t *testing.T) {
	for _, c := range []struct {
		header, want string
		first, step  float64
		rate         float64
	}{
		{"Scan,a", "[a]", 1001, 1, 0},
		{"a,Reading", "[a]", 1, 1, 0},
		{"X_Value,a", "[a]", 0, 0.004, 250},
		{"a,Device time (ms)", "[a]", 500, 4, 250},
		{"Time (usec),a", "[a]", 0, 0.5, 2e6},
		{"time (days),a", "[a]", 0, 1.0 / 864, 0.01},
		{"time_yr,a", "[a]", 0, 0.25, 0},
		{"Device time,a", "[a]", 0, 0.25, 4},
		{"timestamp,a", "[a]", 1700000000, -60, 0},
		{"a,T", "[a T]", 90, -0.5, 0},
		{"T,a", "[T a]", 20, 0.5, 0},
		{"a,T", "[a T]", 0, 0.5, 0},
		{"T,a", "[T a]", 20, 1, 0},
		{"a,T (s)", "[a]", 20, 0.5, 2},
		{"a,logged", "[a]", 1.7e12, 4, 250},
		{"Frequency,a", "[Frequency a]", 1.5e9, 1e4, 0},
		{"a,dose", "[a dose]", 0, 5, 0},
	} {
		set, err := Text(generate(c.header+"\n", 50, func(i int) string {
			rising, wave := c.first+c.step*float64(i), math.Sin(float64(i))
			if strings.HasPrefix(c.header, "a,") {
				return fmt.Sprint(wave, ",", rising)
			}
			return fmt.Sprint(rising, ",", wave)
		}), Options{})
		if err != nil || fmt.Sprint(set.Names) != c.want || set.Rate != c.rate {
			t.Errorf("%s: want %s at %g Hz, got %v, %v", c.header, c.want, c.rate, set, err)
		}
	}
}

func TestRowsThatOnlyLookLikeSamples(t *testing.T) {
	rows := generate("", 20, func(i int) string { return fmt.Sprintf("p%d,%d.25,%d.5", i, i%3, i%2) })
	for text, want := range map[string]string{
		"who,1,2\n" + rows:         "Options.Header",
		"who,450.5,455.5\n" + rows: "Options.Header",
		"who,1,2,3,4,5\n" + generate("", 12, func(i int) string { return fmt.Sprintf("p,%d.5,.2,.3,.1,.4", i%2) }): "Options.Header",
		"4000,3998.1,3996.1,3994.2,3992.3\n" + strings.Repeat(".1,.2,.3,.1,.4\n", 12):                              "channels: 4000, 3998.1",
		"who,a,b\n,20,20\n" + rows:                                      "20 rows",
		"who,a,b\n,20,20\nq,19,21\n" + rows[strings.Index(rows, "p1"):]: "21 rows",
		"who,a,b\n,20,21\n" + rows:                                      "21 rows",
		"who,0.5,1.5\n" + rows:                                          "21 rows",
		"who,a,b\n" + rows + ",24,20\n":                                 "20 rows",
		"who,a,b\n" + rows + "All sites,24,20\n":                        "20 rows",
		"who,a,b\n" + rows + "last,24,21\n":                             "21 rows",
		"who,a,b\n,Celsius,mg per dL\n" + rows:                          "channels: a, b",
		"who,a,b\n" + rows + strings.Repeat("q,1,nd\n", 30):             "Options.Missing",
	} {
		set, err := Text(text, Options{})
		if got := fmt.Sprint(set, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestLongTablesKeepTheirOrderAndLineNumbers(t *testing.T) {
	const rows = 40000
	text := generate("note,a\n", rows, func(i int) string { return fmt.Sprintf("\"row\n%d\",%d.5", i, -i) })
	if len(text) < 3*partBytes {
		t.Fatal("the table is too short to be read in parts")
	}
	set, err := Text(text, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i := 1; i < rows; i++ {
		if set.X.At(i, 0) != -float64(i)-0.5 || set.Labels[0].Values[i] != fmt.Sprint("row\n", i) {
			t.Fatalf("row %d is %q, %g", i, set.Labels[0].Values[i], set.X.At(i, 0))
		}
	}
	if _, err := Text(text+"last,oops\n", Options{}); err == nil || !strings.Contains(err.Error(), fmt.Sprint("line ", 2*rows+2)) {
		t.Errorf("a stray word on the last line gave %v", err)
	}
}

func FuzzText(f *testing.F) {
	for _, c := range readable {
		f.Add(c.text, byte(0))
	}
	f.Add("time_s,\"who\",\"a\"\n0.00000,\"Al\",NaN\n0.5,\"B\ro\",2\n", byte(0))
	f.Add(generate("%fs = 2\nx,1,2\ns,V,V\n", 12, func(i int) string { return fmt.Sprint(i, ",1.5,", 1700000000+i) })+",18,\n", byte(0))
	for k, c := range refused {
		f.Add(c.text, byte(k))
	}
	f.Fuzz(func(t *testing.T, text string, flags byte) {
		o := Options{Header: flags&3 == 1, NoHeader: flags&3 == 2, Decimal: []rune{0, 0, '.', ','}[flags>>2&3]}
		if set, err := Text(text, o); err == nil && set.Check() != nil {
			t.Fatal(set.Check())
		}
	})
}

// The short way through a line must give the cells that package csv does.
func FuzzSplit(f *testing.F) {
	f.Add("a,\"b,c\",\n\"\",\"d\"\"e\"\r\n1, \"2\"")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, `{"`) {
			t.Skip("a comment of JSON is split without regard to quotes")
		}
		var got, want []string
		collect := func(rows *[]string) func(int, []string) bool {
			return func(line int, cells []string) bool {
				for _, cell := range cells {
					*rows = append(*rows, fmt.Sprint(line, strings.TrimSpace(cell)))
				}
				return true
			}
		}
		d := delimited{text, 1, ',', false}
		err, wantErr := d.scan(collect(&got)), d.scanQuoted(collect(&want))
		if fmt.Sprintf("%q %v", got, err) != fmt.Sprintf("%q %v", want, wantErr) {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
