package table

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
)

// format writes a block's rows as "features>label*weight#id". A missing level is _.
func format(block datasets.Block, kinds ...datasets.Kind) []string {
	rows, cols := block.X.Dims()
	lines := make([]string, rows)
	for i := range lines {
		x := make([]any, cols)
		for j := range x {
			x[j] = block.X.At(i, j)
			if j < len(kinds) && kinds[j].Category {
				x[j] = cmp.Or(kinds[j].Levels[int(block.X.At(i, j))], "_")
			}
		}
		lines[i] = strings.Trim(fmt.Sprint(x), "[]")
		if block.Labels != nil {
			lines[i] += ">" + block.Classes[block.Labels[i]]
		}
		if block.Targets.Cols > 0 {
			lines[i] += fmt.Sprint(">", block.Targets.Row(i))
		}
		if block.Weights != nil {
			lines[i] += fmt.Sprint("*", block.Weights[i])
		}
		if block.IDs != nil {
			lines[i] += "#" + block.IDs[i]
		}
	}
	return lines
}

// read returns a table's feature names and rows on one line.
func read(text string, opts Options) (_ string, err error) {
	f, err := Read(context.Background(), "t.csv", strings.NewReader(text), opts)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	parts := []string{strings.Join(f.Schema().Columns, " ")}
	for block, err := range f.Blocks(context.Background()) {
		if err != nil {
			return "", err
		}
		parts = append(parts, format(block, f.Schema().Kinds...)...)
	}
	return strings.Join(parts, "|"), nil
}

// withOptions returns an error's message, followed by the list of options that may mend it.
func withOptions(err error) string {
	if mendable, ok := errors.AsType[*option.Error](err); ok {
		return fmt.Sprint(err, " ", mendable.Options)
	}
	return err.Error()
}

// check compares a result with want, or an error with what follows want's "!".
func check(t *testing.T, got string, err error, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "!"); fails {
		if err == nil || !strings.Contains(withOptions(err), part) {
			t.Errorf("got %q, %v; want an error with %q", got, err, part)
		}
	} else if err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t testing.TB, text string, opts Options) *File {
	t.Helper()
	f, err := Open(t.Context(), writeFile(t, text), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}

func gzipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	must(0, errors.Join(second(w.Write([]byte(text))), w.Close()))
	return buf.String()
}

func second[T any](_ T, err error) error { return err }

func utf16(text string, order unicode.Endianness) string {
	return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
}

const clean = "a,b,kind\n1.5,2,u\n-3,4.25,v\n"

var savedForms = map[string]string{
	"clean":          clean,
	"BOM":            "\ufeff" + clean,
	"UTF-16LE":       utf16(clean, unicode.LittleEndian),
	"UTF-16BE":       utf16(clean, unicode.BigEndian),
	"gzip":           gzipped(clean),
	"gzip of UTF-16": gzipped(utf16(clean, unicode.LittleEndian)),
	"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
	"CR":             strings.ReplaceAll(clean, "\n", "\r"),
	"CRCRLF":         strings.ReplaceAll(clean, "\n", "\r\r\n"),
	"no last end":    strings.TrimSpace(clean),
	"tabs":           strings.ReplaceAll(clean, ",", "\t"),
	"bars":           strings.ReplaceAll(clean, ",", "|"),
	"padding":        strings.ReplaceAll(clean, ",", " ,\t "),
	"trailing comma": strings.ReplaceAll(clean, "\n", ",\n"),
	"blank rows":     "\n" + strings.ReplaceAll(clean, "\n", "\n \n,,\n\"\",\"\"\n"),
	"title":          "Results, final\n\n" + clean,
	"details":        "Report,,\nRows,2,\n,,\n" + clean + ",,\n",
	"sep hint":       "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
	"decimal commas": "a;b;kind\n1,5;2;u\n-3;4,25;v\n",
	"quoted commas":  "a,b,kind\n\"1,5\",2,u\n-3,\"4,25\",v\n",
	"quotes":         "\"a\",\"b\",\"kind\"\n\"1.5\", \"2\" ,\"u\"\n\"-3\",\"4.25\",\"v\"",
	"spellings":      "a,b,kind\n+15E-1,2.,u\n−3,.425e+01,v\n",
	"aligned":        "  a    b kind\n1.5    2 u \n -3\t4.25 v\n",
	"savetxt":        "# made today\n# a b kind\n1.500000000000000000e+00 2.0e+00 u\n-3.0e+00 4.25e+00 v\n",
	"pandas index":   ",a,b,kind\n0,1.5,2,u\n1,-3,4.25,v\n",
	"pandas twice":   ",Unnamed: 0,a,b,kind\n0,0,1.5,2,u\n1,1,-3,4.25,v\n",
	"R write.table":  "\"a\" \"b\" \"kind\"\n\"7\" 1.5 2 \"u\"\n\"3\" -3 4.25 \"v\"\n",
	"R unquoted":     "a\tb\tkind\n1\t1.5\t2\tu\n2\t-3\t4.25\tv\n",
}

func TestSavedForms(t *testing.T) {
	for name, text := range savedForms {
		t.Run(name, func(t *testing.T) {
			const rows = "1.5 2>u|-3 4.25>v"
			got, err := read(text, Options{})
			check(t, got, err, "a b|"+rows)
			for block, err := range open(t, text, Options{}).Blocks(t.Context()) {
				check(t, strings.Join(format(block), "|"), err, rows)
			}
		})
	}
}

var cases = []struct {
	text string
	opts Options
	want string
}{
	// Headers.
	{"1,2,u\n3,4,v\n", Options{}, "|1 2>u|3 4>v"},
	{"1,2,u\n", Options{}, "|1 2>u"},
	{"Flowers\n1,2,u\n3,4,v\n", Options{}, "|1 2>u|3 4>v"},
	{"7,8,9\n3,4,5\n", Options{Header: HeaderYes}, "7 8|3 4>5"},
	{"a,b\n3,4\n", Options{Header: HeaderNo}, `!line 1, column 1: "a" is not`},
	{"0,1,2\n3,4,5\n", Options{}, "![Header]"},
	{"0,1\n0.5,1\n", Options{}, "![Header]"},
	{"0,1\n1,3\n", Options{Regress: true}, "|0>[1]|1>[3]"},
	{"0,1,label\n3,4,u\n", Options{}, "0 1|3 4>u"},
	{",0,1\n0,4,5\n", Options{}, "0|4>5"},
	{"2019,2020,won\n3,4,1\n", Options{}, "2019 2020|3 4>1"},
	{"1,2,y\n3,4,n\n", Options{}, "!line 1: this row may be"},
	{"5.1x,3,u\n3,4,u\n", Options{}, "!line 1: this row may be"},
	{"1,NA,u\n3,4,v\n", Options{}, "|1 NaN>u|3 4>v"},
	{"1,u\n3,4,v\n5,6,v\n", Options{}, "!line 1, column 3: the row has 2 cells"},
	{"a,b\n7,4,1\n5,6,0\n", Options{}, "!line 2, column 3: the row has 3 cells"},
	{"a,a,y\n1,2,u\n", Options{}, "!line 1, column 2 (\"a\"): column 1 has the same name"},
	{"a,,y\n1,2,u\n", Options{}, "!column 2: the column has no name"},
	{"a,\xe9,y\n1,2,u\n", Options{}, "!is not UTF-8"},
	{"a,b,y\n", Options{}, "!no rows"},
	{" \n", Options{}, "!is empty"},
	{"PK\x03\x04\x14\x00", Options{}, "!Excel workbook"},
	{"a\x00,\x00b\x00", Options{}, "!binary data"},
	{gzipped(clean)[:20], Options{}, "!cannot read t.csv"},

	{"place,2019,2020\nu,1.5,2\nv,2.5,3\n", Options{Regress: true}, "place 2019|u 1.5>[2]|v 2.5>[3]"},
	{"u,2019,2020\nv,2001,2003\n", Options{Regress: true}, "|u 2019>[2020]|v 2001>[2003]"},
	{"2019,2020\n1.5,2\n", Options{Regress: true}, "![Header]"},
	{"kind,400,410\nu,9,2\nv,8,3\nu,7,1\nv,6,2\n", Options{Regress: true}, "![Header]"},

	// Columns.
	{"y,Class,a\n1,u,2\n", Options{}, "y a|1 2>u"},
	{"a,b,c\n1,2,3\n", Options{Label: []string{"1"}}, "b c|2 3>1"},
	{"a,b,c\n1,2,3\n", Options{Unlabelled: true}, "a b c|1 2 3"},
	{"a,b,c,d,e\n1,2,3,4,5\n", Options{Columns: []string{"D", "1-2"}}, "d a b|4 1 2>5"},
	{"n,a,k,w\nx,1,u,.5\n", Options{ID: "n", Weight: "w"}, "a|1>u*0.5#x"},
	{"a,k\n01,u\n", Options{ID: "a", Columns: []string{"a"}}, "a|1>u#01"},
	{"a,b,c\n1,2,3\n", Options{Label: []string{"c", "a"}, Regress: true}, "b|2>[3 1]"},
	{"a,b,c\n1,2,3\n", Options{Label: []string{"1-2"}}, "![Label Regress]"},
	{"a,b,c\n1,2,3\n", Options{Label: []string{"z"}}, `!no column is named "z"`},
	{"a,b,c\n1,2,3\n", Options{Columns: []string{"2-9"}}, "!from 1 to 3"},
	{"a,b,c\n1,2,3\n", Options{Columns: []string{"a"}, Label: []string{"a"}}, "!used twice"},
	{"1\n2\n", Options{}, "!no column for features"},

	// Cells.
	{"a b c y\n1 2 3 0\n5 6 1 \n7 8 9 1\n4 4 4 1\n", Options{}, "!line 3, column 4 (\"y\"): the row has 3 cells"},
	{"a,b,y\nTRUE,false,True\n", Options{}, "a b|1 0>True"},
	{"a,y\n1,1\n2,1.0\n3,10\n", Options{}, "a|1>1|2>1|3>10"},
	{"a;y\n1;1,0\n2;2,5\n", Options{Classify: true}, "a|1>1|2>2.5"},
	{"a,y\n1,\"u\n\"\"v\"\"\"\n2,5\" disk\n", Options{}, "a|1>u\n\"v\"|2>5\" disk"},
	{"a,y\n1,\u00e9\n2,e\u0301\n", Options{}, "a|1>\u00e9|2>\u00e9"},
	{"a,y\n$1,u\n$2,v\n", Options{}, "a|1>u|2>v"},
	{"a,y\n$1,u\n€2,v\n", Options{}, "!line 3, column 1 (\"a\"): \"€2\" is in another currency"},
	{"a,y\n1,NA\n2,EU\n", Options{}, "![MissingOrName]"},
	{"a,y\n1,NA\n2,EU\n", Options{Missing: []string{""}}, "a|1>NA|2>EU"},
	{"a,y\n1,NA\n2,EU\n", Options{Missing: []string{"na"}}, "a|2>EU"},
	{"a,y\n1,u;v\n2,u;w\n", Options{}, "a|1>u;v|2>u;w"},
	{"a;y\n1,234;u\n", Options{}, "![Decimal]"},
	{"a;y\n1.234;u\n", Options{}, "![Decimal]"},
	{"a;y\n1,234;u\n", Options{Decimal: ','}, "a|1.234>u"},
	{"a;y\n1,5;u\n1.234;v\n", Options{}, "a|1.5>u|1234>v"},
	{"a;y\n1,5;u\n2,5;u\n1.25;v\n", Options{}, "!line 4, column 1 (\"a\"): \"1.25\" has a decimal point"},
	{strings.Repeat("7,u\n", maxHeadRows) + "\"1,234\",v\n", Options{}, "![Decimal]"},
	{"a,y\n1.5,u\n\"1,234.5\",v\n", Options{}, "a|1.5>u|1234.5>v"},
	{"a,y\n1,u\n,v\n", Options{}, "a|1>u|NaN>v"},
	{"a,y\n1,u\n-Inf,v\n2,u\n", Options{}, "!not a finite number"},
	{"a,y\n1,u\n0x10,v\n2,u\n3,u\n", Options{}, "!line 3"},
	{"a,y\n1,u\n1_0,v\n2,u\n3,u\n", Options{}, "!line 3"},
	{"a,y\n1,u\n1e999,v\n2,u\n3,u\n", Options{}, "!line 3"},
	{"k,a,b\nu,1,2\n", Options{}, "k a|u 1>2"},
	{"a,y\n1,\"u\nv\"\n2,\n", Options{}, "a|1>u\nv"},
	{"a,y\n1,0\n2,NA\n3,1\n", Options{}, "a|1>0|3>1"},
	{"a,y\n1,caf\xe9\n", Options{}, "!is not UTF-8"},
	{"a,y\n1,u\n2,\"v\n3,u\n", Options{}, "!line 3, column 2 (\"y\"): the quote"},
	{"a,y,w\n1,u,-1\n", Options{Weight: "w"}, "!negative"},
	{"a,y,w\n1,u,nan\n", Options{Weight: "w"}, "!not a finite"},
	{distinct(30), Options{}, "![Regress Classify]"},
	{strings.ReplaceAll(distinct(30), ".5", "th"), Options{}, "!30 distinct values"},
	{distinct(limits.MaxClasses + 1), Options{}, "!column 2: there are more than 10000 classes"},
}

func distinct(rows int) string {
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "7,%d.5\n", i)
	}
	return text.String()
}

func TestCases(t *testing.T) {
	for _, c := range cases {
		t.Run(fmt.Sprintf("%.30q", c.text), func(t *testing.T) {
			got, err := read(c.text, c.opts)
			check(t, got, err, c.want)
		})
	}
}

func TestNotes(t *testing.T) {
	got := strings.Join(open(t, "Title\n,a,y\n0,1,u\n", Options{}).Notes(), "\n")
	if !strings.Contains(got, "starts at line 2") || !strings.Contains(got, "row index") {
		t.Errorf("notes %q do not tell of the title and the index", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text, uint8(0))
	}
	for i, c := range cases {
		f.Add(c.text[:min(len(c.text), 200)], uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		opts := cases[int(choice)%len(cases)].opts
		if choice >= 192 {
			opts.Like, opts.LabelOptional = &datasets.Layout{Features: 2}, choice%2 == 0
		}
		got, err := read(text, opts)
		if err != nil {
			if !strings.Contains(err.Error(), "t.csv") {
				t.Errorf("error %q does not name the file", err)
			}
			return
		}
		if !strings.Contains(got, "|") {
			t.Errorf("no rows and no error")
		}
	})
}
