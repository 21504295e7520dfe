package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// mixedTable returns seeded rows with the features colour, length, size and mass. Length and size have missing cells.
func mixedTable(t *testing.T, options table.Options) datasets.Source {
	random := rand.New(rand.NewPCG(1, 2))
	text := "colour,length,size,mass,label\n"
	for i := range 150 {
		class := i % 3
		length := fmt.Sprint(float64(class) + random.NormFloat64())
		if i%10 == 0 {
			length = ""
		}
		colour := []string{"red", "green", "7"}[random.IntN(3)]
		size := []string{"S", "L", ""}[(class+random.IntN(2))%3]
		text += fmt.Sprintf("%s,%s,%s,%v,%d\n", colour, length, size, 5+random.NormFloat64(), class)
	}
	path := filepath.Join(t.TempDir(), "mixed.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	file := fixture.Must(table.Open(t.Context(), path, options))
	t.Cleanup(func() { _ = file.Close() })
	return file
}

var mixedRows = [][]string{
	{"red", "0.5", "S", "4"},
	{"green", "2.5", "L", "6"},
	{"7.0", "", "", "5"},
	{"pink", "1", "XL", ""},
	{"", "-3", "n/A", "9"},
}

func isClose(got, want []float64) bool {
	return len(got) == len(want) && floats.Distance(got, want, 2) <= tolerance*floats.Norm(want, 2)
}

// checkAgrees compares a model's graph with the model, on rows of text.
func checkAgrees(t *testing.T, model *solvers.Model, rows ...[]string) {
	t.Helper()
	g := fixture.Must(build(model))
	for _, text := range rows {
		row := fixture.Must(model.Row(text...))
		var numbers []float64
		var levels []string
		for j, x := range row {
			if model.Schema().Kind(j).Category {
				levels = append(levels, text[j])
			} else {
				numbers = append(numbers, x)
			}
		}
		got, want := g.run(numbers, levels), linalg.NewDense(1, model.Outputs())
		if err := model.Scores(want, linalg.NewView(row, 1, len(row))); err != nil {
			t.Fatal(err)
		}
		if scores := slices.Concat(got["scores"].numbers, got["prediction"].numbers); !isClose(scores, want.Data) {
			t.Errorf("%q scores %v, want %v", text, scores, want.Data)
		}
		if label, err := model.Predict(row); err == nil && got["label"].strings[0] != label {
			t.Errorf("%q is in class %q, want %q", text, got["label"].strings, label)
		}
		probabilities, _ := model.PredictProbabilities(row) // nil if it has none
		if !isClose(got["probabilities"].numbers, probabilities) {
			t.Errorf("%q has probabilities %v, want %v", text, got["probabilities"].numbers, probabilities)
		}
	}
}

func measured(t *testing.T, method solvers.Method, data datasets.Source) *solvers.Model {
	return fixture.Must(fixture.Must(method.Fit(t.Context(), data)).Measured(t.Context(), data))
}

var specs = []features.Spec{{}, {Standardize: true}, {Divisor: 4, Order: 2}, {Standardize: true, Order: 2}}

func TestEveryMethodScoresATable(t *testing.T) {
	data := mixedTable(t, table.Options{})
	for _, method := range solvers.Methods() {
		for _, spec := range specs {
			t.Run(fmt.Sprint(method.Name, spec), func(t *testing.T) {
				settings := solvers.Settings{Setup: solvers.Setup{Features: spec}, Reg: 0.01}
				if method.Name == "sigmoid" {
					settings.MaxIterations = 50
				}
				model := fixture.Must(method.New(settings).Fit(t.Context(), data))
				checkAgrees(t, model, mixedRows...)
				checkAgrees(t, fixture.Must(model.Measured(t.Context(), data)), mixedRows...)
				if !model.HasProbabilities() {
					checkAgrees(t, fixture.Must(model.Calibrated(0.2)), mixedRows...)
				}
			})
		}
	}
}

func TestRegressionScoresATable(t *testing.T) {
	data := mixedTable(t, table.Options{Regress: true})
	for _, spec := range append(specs, features.Spec{Order: 3}) {
		checkAgrees(t, measured(t, solvers.Ridge{Setup: solvers.Setup{Features: spec}}, data), mixedRows...)
	}
}

// grid returns the points with whole coordinates about the origin, many of which lie on a boundary.
func grid() (rows [][]string) {
	for x := -3; x <= 3; x++ {
		for y := -3; y <= 3; y++ {
			rows = append(rows, []string{strconv.Itoa(x), strconv.Itoa(y)})
		}
	}
	return rows
}

func TestRulesDecideTies(t *testing.T) {
	classes := []string{"a", "b", "c"}
	means := linalg.Dense{Rows: 3, Cols: 2, Stride: 2, Data: []float64{0, -2, 0, 2, 6, 0}}
	for _, rule := range []solvers.Rule{solvers.Max, solvers.OneVsOne, solvers.OneVsRest} {
		checkAgrees(t, fixture.Must(solvers.FromMeans(classes, means, rule)), grid()...)
	}
	checkAgrees(t, fixture.Must(solvers.FromPairs(classes, []solvers.Discriminant{
		{For: 0, Against: 1, Weights: []float64{-1, -1}, Intercept: 1},
		{For: 2, Against: 0, Weights: []float64{1, 0}, Intercept: -2},
		{For: 1, Against: 2, Weights: []float64{-1, 1}, Intercept: 2},
	})), grid()...)
}

// Moving the rows moves the model with them, so the one near the origin shows what the far one should give.
func TestFarFromTheOrigin(t *testing.T) {
	const offset = 1e9
	far, labels := fixture.Clouds(1, 90, 2, 3)
	floats.AddConst(offset, far.Data)
	near := far.View().Clone()
	floats.AddConst(-offset, near.Data)
	for _, method := range []solvers.Method{solvers.Ridge{}, solvers.NearestMeans{}, solvers.LDA{}, solvers.QDA{}} {
		ofNear := fixture.Must(build(measured(t, method, datasets.Labelled(near.View(), labels))))
		ofFar := fixture.Must(build(measured(t, method, datasets.Labelled(far.View(), labels))))
		for i := range far.Rows {
			got, want := ofFar.run(far.Row(i), nil)["scores"].numbers, ofNear.run(near.Row(i), nil)["scores"].numbers
			floats.AddConst(-got[0], got)
			floats.AddConst(-want[0], want)
			if !isClose(got, want) {
				t.Fatalf("%T: the scores of row %d differ by %v, want %v", method, i, got, want)
			}
		}
	}
}

func TestCloseMeansBesideAFarOne(t *testing.T) {
	means := fixture.Column(1e9, 1e9+1, -1e9)
	model := fixture.Must(solvers.FromMeans([]string{"a", "b", "c"}, means, solvers.OneVsOne))
	for _, x := range []string{"1000000000.499", "1000000000.5", "1000000000.501", "-1e9"} {
		checkAgrees(t, model, []string{x})
	}
}

func TestAnExactFitWithMeanZeroIsExported(t *testing.T) {
	x, y := linalg.NewDense(41, 1), linalg.NewDense(41, 1)
	for i, input := range floats.Span(x.Data, -1, 1) {
		y.Data[i] = input * input * input
	}
	cubic := solvers.Ridge{Setup: solvers.Setup{Features: features.Spec{Order: 3}}, Lambda: new(0.0)}
	checkAgrees(t, measured(t, cubic, datasets.WithTargets(x.View(), y)), []string{"1.5"})
}

func TestAMissingCellWithNoMeanIsIndeterminate(t *testing.T) {
	g := fixture.Must(build(measured(t, solvers.Ridge{}, fixture.Labelled(1, 30, 2, 3))))
	if got := g.run([]float64{math.NaN(), 1}, nil)["label"].strings[0]; got != solvers.IndeterminateName {
		t.Errorf("got class %q", got)
	}
}

func TestLinearModelsFormNoOneHotColumns(t *testing.T) {
	g := fixture.Must(build(measured(t, solvers.Ridge{}, mixedTable(t, table.Options{}))))
	const numbersAndGaps = 3
	product := slices.IndexFunc(g.nodes, func(n node) bool { return n.operator == "Gemm" })
	features := g.run([]float64{1, 2}, []string{"red", "S"})[g.nodes[product].inputs[0]]
	if len(features.numbers) != numbersAndGaps {
		t.Errorf("the product takes %d columns", len(features.numbers))
	}
}

func TestRefusals(t *testing.T) {
	blobs, _ := classic.Blobs(0)
	highOrder := solvers.Ridge{Setup: solvers.Setup{Features: features.Spec{Order: 30}}}
	x, labels := fixture.Clouds(1, 60, 2, 3)
	for i, label := range labels {
		x.Row(i)[0] += 1e9 * truth(label == 0)
	}
	far := datasets.Labelled(x.View(), labels)
	moved := x.View().Clone()
	floats.AddConst(1e12, moved.Data)
	unmeasured := fixture.Must(solvers.LDA{}.Fit(t.Context(), datasets.Labelled(moved.View(), labels)))
	for cause, model := range map[string]*solvers.Model{
		"polynomial of order 30": measured(t, highOrder, blobs),
		"far apart":              measured(t, solvers.LDA{}, far),
		"not measured":           unmeasured,
	} {
		var file bytes.Buffer
		err := Write(&file, model)
		if !errors.Is(err, ErrPrecision) || !strings.Contains(err.Error(), cause) || file.Len() > 0 {
			t.Errorf("%s: wrote %d bytes, with the error %v", cause, file.Len(), err)
		}
	}
	if err := Write(&bytes.Buffer{}, nil); err == nil {
		t.Error("no model was written without an error")
	}
}

// fields returns the contents of each of a message's fields that has the given number.
func fields(t *testing.T, m []byte, wanted protowire.Number) (found []string) {
	for len(m) > 0 {
		number, _, length := protowire.ConsumeField(m)
		if length < 0 {
			t.Fatal(protowire.ParseError(length))
		}
		if number == wanted {
			contents, _ := protowire.ConsumeBytes(m[protowire.SizeTag(number):])
			found = append(found, string(contents))
		}
		m = m[length:]
	}
	return found
}

func TestTheFileNamesItsColumns(t *testing.T) {
	model := measured(t, solvers.LDA{}, mixedTable(t, table.Options{}))
	path := filepath.Join(t.TempDir(), "model.onnx")
	var again bytes.Buffer
	if err := errors.Join(Save(path, model), Write(&again, model)); err != nil {
		t.Fatal(err)
	}
	file := fixture.Must(os.ReadFile(path))
	if !bytes.Equal(file, again.Bytes()) {
		t.Error("one model gave two different files")
	}

	const metadataProps, key, text = 14, 1, 2
	var got []string
	for _, entry := range fields(t, file, metadataProps) {
		got = append(got, fields(t, []byte(entry), key)[0]+" "+fields(t, []byte(entry), text)[0])
	}
	want := []string{`X_columns ["length","mass"]`, `C_columns ["colour","size"]`, `classes ["0","1","2"]`}
	if !slices.Equal(got, want) {
		t.Errorf("the metadata is %q, want %q", got, want)
	}
}
