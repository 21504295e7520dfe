package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/limits"
)

// column returns a table with the given column between a feature and a label.
func column(name string, rows int, cell func(i int) any) string {
	var text strings.Builder
	fmt.Fprintf(&text, "a,%s,label\n", name)
	for i := range rows {
		fmt.Fprintf(&text, "%d,%v,%d\n", i%7, cell(i), i%2)
	}
	return text.String()
}

// These columns have more spellings than a dictionary keeps, and show what they are only after that.
func TestColumnsAreJudgedOnAllTheirRows(t *testing.T) {
	const many = limits.MaxLevels + 5000
	repeating := func(late any) func(int) any {
		return func(i int) any {
			if i == 2*many+9 {
				return late
			}
			return i % many
		}
	}
	for _, c := range []struct {
		name string
		cell func(int) any
		want string
	}{
		{"user_id", func(i int) any { return i }, "[a] [{false [] false}]"},
		{"user_id", repeating(7), "[a user_id] [{false [] false} {false [] false}]"},
		{"user_id", repeating(""), "[a user_id] [{false [] false} {false [] true}]"},
		{"user_id", repeating("oops"), `!"oops" is not a number`},
		{"name", func(i int) any { return fmt.Sprint("n", i) }, "[a] [{false [] false}]"},
		{"v", func(i int) any { return []any{i, "low"}[i/(2*many)] }, `!"low" is not a number`},
	} {
		got := ""
		f, err := Read(t.Context(), "t.csv", strings.NewReader(column(c.name, 3*many, c.cell)), Options{MaxMemory: 1})
		if err == nil {
			drain(t, f)
			got = fmt.Sprint(f.Schema().Columns, f.Schema().Kinds)
			must(0, f.Close())
		}
		check(t, got, err, c.want)
	}
}

func TestLaterFilesKeepNoSpellingsPastTheLimit(t *testing.T) {
	const rows = limits.MaxLevels/2 + 1
	var g Group
	var files []*File
	var opts Options
	for n := range 3 {
		text := column("name", rows, func(i int) any { return fmt.Sprint("n", n*rows+i) })
		f := must(g.Open(t.Context(), writeFile(t, text), opts))
		defer f.Close() //nolint:errcheck // it was only read
		files = append(files, f)
		opts.Like = new(files[0].Layout())
	}
	if kept := len(files[2].dictionaryOf(1).entries); kept > 0 {
		t.Errorf("the third file keeps %d spellings", kept)
	}
	err := g.Settle(t.Context())
	check(t, fmt.Sprint(files[0].Schema().Layout.Ignored), err, "[name]")
}

func TestKeptRowsStayWithinTheirShare(t *testing.T) {
	const limit = 64 << 20
	row := strings.Repeat("7,", 100)
	f := open(t, strings.Repeat(row+"u,0\n"+row+"v,1\n", 30_000), Options{MaxMemory: limit, BlockBytes: 1 << 20})
	kept := 0
	for _, block := range f.kept {
		kept += block.Len() * f.Schema().Features * block.X.ElementSize()
	}
	if kept == 0 || kept > limit/8 {
		t.Errorf("it keeps %d bytes", kept)
	}
}
