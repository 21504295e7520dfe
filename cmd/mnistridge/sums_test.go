package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/modelfile"
)

// unscored returns a model's file without its scores, which sums cannot give.
func unscored(t *testing.T, path string) []byte {
	model := fixture.Must(modelfile.Load(path))
	summary := model.Summary()
	summary.Scores = nil
	var file bytes.Buffer
	if err := modelfile.Write(&file, fixture.Must(model.WithSummary(summary))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSumsStandForTheirRows(t *testing.T) {
	s := newSession(
		t,
		"jan.csv",
		"x,y\n0,a\n1,a\n7,b\n",
		"feb.csv",
		"x,y\n9,b\n20,c\n",
		"twins.csv",
		"p,q,y\n0.1,0.1,a\n0.7,0.7,b\n0.3,0.3,a\n",
	)
	s.run("train jan.csv feb.csv -o rows.npz")
	s.run("sums jan.csv -o jan.npz", "exact")
	s.run("sums feb.csv -o feb.npz")
	s.run("sums jan.csv -o all.npz")
	s.run("sums all.npz feb.csv -o all.npz", "5 rows")
	for _, data := range []string{"jan.npz feb.npz", "feb.csv jan.npz", "all.npz"} {
		if s.run("train -o m.npz " + data); !bytes.Equal(unscored(t, "m.npz"), unscored(t, "rows.npz")) {
			t.Errorf("%s gives another model file than the rows do", data)
		}
	}
	s.run("sums feb.csv --order 2 -o square.npz")
	s.fails("train jan.npz square.npz", "the same --scale and --order")
	s.fails("train jan.npz --model lda", "only ridge")
	s.fails("train rows.npz", "is a model file")
	s.fails("eval jan.npz jan.csv", "is a sums file")
	s.fails("sums jan.csv --scale standard --order 2 -o x.npz", "learned from all the rows")

	s.run("sums twins.csv -o twins.npz --precision float64", "float64")
	s.fails("train twins.npz jan.npz", "features")
	s.fails("train twins.npz --lambda 1e-14", "sums --precision double-double")
	s.run("sums twins.npz twins.csv -o twins.npz", "6 rows", "float64")
	s.fails("sums twins.npz twins.csv -o twins.npz --precision double-double", "too coarse")
	s.run("sums twins.csv -o twins.npz --precision double-double")
	s.run("train twins.npz --lambda 1e-14", "double-double")
}

// lines returns a header, and then the given number of rows.
func lines(header string, rows int, row func(i int) string) string {
	all := []string{header}
	for i := range rows {
		all = append(all, row(i))
	}
	return strings.Join(all, "\n") + "\n"
}

func weightsOf(model string) []float64 {
	return fixture.Must(modelfile.Load(model)).Parameters().Weights.View().Clone().Data
}

// wantWeights checks a saved model's weights, output by output, to six digits.
func (s *session) wantWeights(model string, want ...float64) {
	s.Helper()
	got := weightsOf(model)
	if len(got) != len(want) || floats.Distance(got, want, 2) > 1e-6*floats.Norm(want, 2) {
		s.Errorf("the weights are %v, want %v", got, want)
	}
}

func TestDefaultSumsCanBeSolvedWhenTheirRowsCould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := newSession(t, "totals.csv", lines("net,tax,total,label", 6000, func(int) string {
		net, tax := random.IntN(1e8), random.IntN(1e7)
		return fmt.Sprintf("%.2f,%.2f,%.2f,%v", float64(net)/100, float64(tax)/100, float64(net+tax)/100, net > 9*tax)
	}))
	s.run("sums totals.csv --precision float64 -o quick.npz")
	s.fails("train quick.npz", "too coarse")

	s.run("train totals.csv totals.csv -o rows.npz")
	s.run("sums totals.csv -o all.npz", "double-double")
	s.run("sums all.npz totals.csv -o all.npz", "double-double")
	s.run("train all.npz -o m.npz")
	s.wantWeights("m.npz", weightsOf("rows.npz")...)
}

func TestTargetsAreMatchedByName(t *testing.T) {
	const rows = "1,1,100\n2,2,200\n3,3,300\n4,4,400\n"
	s := newSession(t, "t.csv", "a,u,v\n"+rows, "bare.csv", rows, "x.csv", "a\n1\n2\n3\n4\n",
		"uv.csv", "u,v\n1,100\n2,200\n3,300\n4,400\n", "vu.csv", "V,u\n100,1\n200,2\n300,3\n400,4\n")
	s.run("sums t.csv --regress --label u,v -o uv.npz")
	s.run("sums t.csv --regress --label v,u -o vu.npz")
	s.run("sums bare.csv --regress --label 2,3 -o 23.npz")
	s.run("sums bare.csv --regress --label 3,2 -o 32.npz")
	s.run("sums uv.npz vu.npz -o both.npz")
	for _, data := range []string{
		"23.npz 32.npz", "23.npz bare.csv --label 3,2", "x.csv x.csv --regress --labels uv.csv --labels vu.csv",
		"uv.npz vu.npz", "both.npz", "uv.npz t.csv --label v,u", "uv.npz x.csv --labels vu.csv",
	} {
		s.run("train --lambda 0 -o m.npz " + data)
		s.wantWeights("m.npz", 1, 100)
	}
	s.run("eval m.npz t.csv --label v,u", "R² 1.000000")
	s.run("eval m.npz x.csv --labels vu.csv", "R² 1.000000")
	if r := s.json(
		"train x.csv --regress --labels uv.csv --lambda 0 --test x.csv --test-labels vu.csv",
	); r.Test.RMSE > 1e-9 {
		t.Errorf("the test RMSE is %v", r.Test.RMSE)
	}
}

func TestOtherLabelsAreNeverMixedIn(t *testing.T) {
	const rows = "1,0,1,5\n2,0,0,6\n8,1,1,7\n9,1,0,8\n"
	s := newSession(
		t,
		"t.csv",
		"a,u,v,w\n"+rows,
		"bare.csv",
		rows,
		"y.csv",
		"a,y\n1,0\n9,1\n",
		"class.csv",
		"a,class\n1,0\n9,1\n",
	)
	for _, kind := range []string{"", " --regress"} {
		s.run("sums t.csv --columns a --label u -o u.npz" + kind)
		s.run("sums t.csv --columns a --label v -o v.npz" + kind)
		s.run("sums bare.csv --columns 1 --label 2 -o 2.npz" + kind)
		s.run("sums bare.csv --columns 1 --label 3 -o 3.npz" + kind)
		for _, data := range []string{
			"u.npz v.npz", "2.npz u.npz v.npz", "2.npz 3.npz",
			"u.npz t.csv --label v", "u.npz y.csv", "y.csv class.csv" + kind,
		} {
			s.fails("sums -o all.npz "+data, "choose the same --label")
			s.fails("train "+data, "choose the same --label")
		}
		// Rows that are only scored may call their label something else.
		s.run("train u.npz -o m.npz")
		s.run("eval m.npz t.csv --label v")
		s.run("eval m.npz t.csv y.csv class.csv")
	}
	s.run("sums t.csv --regress --columns a --label u,v -o uv.npz")
	s.run("sums t.csv --regress --columns a --label u,w -o uw.npz")
	s.fails("train uv.npz uw.npz", `"u", "w", but uv.npz has them in "u", "v"`)
	s.run("train uv.npz -o m.npz")
	s.fails("eval m.npz t.csv --label w,u", `has "u" as target 2`)
}

func TestMergingIsHeldToTheMemoryLimit(t *testing.T) {
	const features = 1024 // double-double sums of 16 MiB
	s := newSession(t, "wide.csv", strings.Repeat(strings.Repeat("0.5,", features)+"a\n", 2))
	s.fails("sums wide.csv --max-memory 12MiB -o a.npz", "--max-memory")
	s.run("sums wide.csv --max-memory 12MiB -o a.npz --precision float64")
	s.run("sums wide.csv --max-memory 20MiB -o a.npz")
	s.fails("sums a.npz a.npz --max-memory 12MiB -o all.npz", "--max-memory")

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s.run("sums a.npz a.npz a.npz a.npz --max-memory 20MiB -o all.npz", "8 rows")
	runtime.ReadMemStats(&after)
	// Alignment to huge pages adds a few MiB, which are never touched.
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*16*features*features {
		t.Errorf("merging four sums and saving them allocated %d bytes", allocated)
	}
}
