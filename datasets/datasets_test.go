package datasets_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

func TestClassNames(t *testing.T) {
	var index classname.Index
	for _, label := range strings.Fields("10 b 1.0 2 1 1.000e+00 +1 -5.0e-01 3.10 3.1 02134 12E4 1.0E7 A " +
		"9007199254740993 9007199254740992 0x10") {
		fixture.Must(index.Add(datasets.ClassName(label)))
	}
	got := slices.Clone(index.Names())
	classname.Sort(got)
	const want = "-0.5 1 2 3.1 3.10 10 02134 12E4 10000000 9007199254740992 9007199254740993 0x10 A b"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// The answers are from scikit-learn 1.9.
func TestFoldsAreScikitLearns(t *testing.T) {
	labels := strings.Split("bbacabbcacbbabcab", "")
	x := linalg.NewDense(len(labels), 1)
	for want, data := range map[string]datasets.Source{
		"[0 1 2 2 2 0 2 1 1 0 1 0 0 1 1 0 2]": datasets.Labelled(x.View(), labels),
		"[1 1 0 2 2 0 2 1 0 2 1 0 1 0 1 2 0]": datasets.WithTargets(x.View(), x),
	} {
		if folds, _, err := datasets.Folds(t.Context(), fixture.Streamed(data, 4), 3, 7); fmt.Sprint(folds) != want {
			t.Errorf("got %v (%v), want %s", folds, err, want)
		}
	}
}

func contents(t *testing.T, source datasets.Source) string {
	rows := fixture.Must(datasets.Load(t.Context(), source, 100)).All()
	var labels []string
	for _, label := range rows.Labels {
		labels = append(labels, rows.Classes[label])
	}
	return fmt.Sprint(rows.X.Clone().Data, labels, rows.Weights)
}

func TestDerivedSources(t *testing.T) {
	bytes := datasets.Labelled(linalg.NewView([]uint8{1, 2, 3, 4}, 2, 2), []string{"a", "b"})
	floats := datasets.Labelled(linalg.NewView([]float32{0.5, 6}, 1, 2), []string{"b"}).Weighted([]float64{3})
	all := fixture.Must(datasets.Concat(bytes, floats, bytes))
	filtered := stream.Filter(all, 5, func(row int) bool { return row == 1 || row == 2 })
	balanced := fixture.Must(stream.Balanced(t.Context(), fixture.Must(datasets.Concat(bytes, floats))))
	for want, source := range map[string]datasets.Source{
		"[1 2 3 4 0.5 6 1 2 3 4] [a b b a b] [1 1 3 1 1]": all,
		"[3 4 0.5 6] [b b] [1 3]":                         filtered,
		"[2 1 4 3] [a b] []":                              stream.SelectColumns(bytes, []int{1, 0}),
		"[3 4 1 2] [b a] []":                              bytes.Pick([]int{1, 0}),
		"[1 2 3 4 0.5 6] [a b b] [1 1 3]":                 fixture.Must(datasets.Head(t.Context(), all, 3)),
		"[1 2 3 4 0.5 6] [a b b] [2.5 0.625 1.875]":       balanced,
	} {
		if got := contents(t, source); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if rows, err := datasets.Load(t.Context(), fixture.Streamed(all, 1), 4); rows != nil || err != nil {
		t.Errorf("five rows were loaded under a limit of four (%v)", err)
	}
	if _, err := datasets.Concat(bytes, stream.SelectColumns(bytes, []int{0})); err == nil {
		t.Error("sources of different widths were joined")
	}
}

func ExampleSplit() {
	fmt.Println(datasets.Split(10, 0.3, 0))
	// Output: [9 1 6 7 3 0 5] [2 8 4] <nil>
}

func ExampleEach() {
	data := datasets.Labelled(linalg.NewView([]float32{1, 2, 3, 4}, 2, 2), []string{"cat", "dog"})
	err := datasets.Each(context.Background(), data, func(block datasets.Block, _ int) error {
		for i, label := range block.Labels {
			fmt.Println(block.X.At(i, 0), block.Classes[label])
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// 1 cat
	// 3 dog
	// <nil>
}

func TestConcatAndConformMatchLevelsByName(t *testing.T) {
	table := func(cells []float64, levels ...string) *datasets.Memory {
		schema := datasets.Schema{Kinds: []datasets.Kind{{Category: levels != nil, Levels: levels}}}
		return datasets.InMemory(schema, datasets.Block{X: linalg.NewView(cells, len(cells), 1)})
	}
	cells := func(source datasets.Source) string {
		rows := fixture.Must(datasets.Load(t.Context(), source, 9))
		return fmt.Sprint(rows.Schema().Kinds[0].Levels, rows.All().X.Clone().Data)
	}
	first, second := table([]float64{0, 1}, "red", "blue"), table([]float64{1, 0, 2}, "RED", "green", "red")
	if got := cells(fixture.Must(datasets.Concat(first, second))); got != "[RED blue green red] [3 1 2 0 3]" {
		t.Errorf("together they are %s", got)
	}
	if got := cells(datasets.Conform(second, first.Schema())); got != "[red blue] [-1 0 0]" {
		t.Errorf("conformed, they are %s", got)
	}
	if _, err := datasets.Concat(first, table([]float64{7})); err == nil {
		t.Error("numbers were joined to a category")
	}
}
