package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/kernels"
)

// generated returns a table of so many seeded rows.
func generated(header string, rows int, row func(random *rand.Rand, i int) string) string {
	random := rand.New(rand.NewPCG(uint64(rows), 1))
	return lines(header, rows, func(i int) string { return row(random, i) })
}

// unfolded turns a table that is written on one line into a file's text.
func unfolded(table string) string { return strings.ReplaceAll(table, " / ", "\n") + "\n" }

// Every model that ignores units, or is told to, must ignore such a column too.
var blindToUnits = []string{
	"--model lda", "--scale standard", "--scale standard --form dual", "--scale standard --order 2",
	"--scale standard --model nearest-means", "--scale standard --model softmax",
	"--scale standard --model lda --order 2", "--scale standard --model qda --reg 0.1",
}

func TestAColumnThatIsConstantButForRoundingChangesNothing(t *testing.T) {
	for _, constant := range []float64{1, -0.3, 1e18} {
		table := func(rows int) string {
			return generated("x,total,label", rows, func(random *rand.Rand, i int) string {
				a, b, c := random.Float64(), random.Float64(), random.Float64()
				sum := a + b + c
				return fmt.Sprintf("%v,%v,%d", random.NormFloat64()+float64(2*(i%2)), constant*(a/sum+b/sum+c/sum), i%2)
			})
		}
		s := newSession(t, "train.csv", table(60), "test.csv", table(400))
		for _, flags := range blindToUnits {
			command := "train train.csv --test test.csv " + flags
			with, without := s.json(command), s.json(command+" --columns x")
			if fmt.Sprint(with.Test.Confusion) != fmt.Sprint(without.Test.Confusion) {
				t.Errorf("%v, %s: got %v, and %v without the column", constant, flags, *with.Test, *without.Test)
			}
		}
		s.run("train train.csv --model lda", "1 column, as constant or dependent; 1 remain", "total")
		s.fails("train train.csv --model qda", `column "total" is constant`)

		s.run("sums train.csv -o sums.npz")
		fromSums := "train sums.npz --test test.csv --scale standard"
		fromRows := "train train.csv --test test.csv --scale standard"
		if got, want := s.json(fromSums).Test.Correct, s.json(fromRows).Test.Correct; got != want {
			t.Errorf("%v: the sums get %d right, and the rows %d", constant, got, want)
		}
	}
}

func TestLDAKeepsAColumnThatDiffersLittleFromAnother(t *testing.T) {
	s := newSession(t, "times.csv", generated("start,end,length,label", 300, func(random *rand.Rand, i int) string {
		start, length := 1_700_000_000+random.IntN(30_000_000), 20+random.IntN(40)+240*(i%2)
		return fmt.Sprintf("%d,%d,%d,%s", start, start+length, length, []string{"short", "long"}[i%2])
	}))
	if r := s.json("train times.csv --model lda --columns start,end"); r.Train.Correct != 300 || r.Dropped != 0 {
		t.Errorf("%d are right, and %d columns are dropped", r.Train.Correct, r.Dropped)
	}
	r := s.json("train times.csv --model lda -o m.npz")
	if r.Train.Correct != 300 || fmt.Sprint(r.DroppedColumns) != "[length]" || r.Precision != "double-double" {
		t.Errorf("%d are right in %s, without %v", r.Train.Correct, r.Precision, r.DroppedColumns)
	}
	s.run("eval m.npz times.csv", "300 right")
	s.run("train times.csv --model qda --columns start,end -o m.npz", "300 right", "double-double")
	s.run("eval m.npz times.csv", "300 right")
}

// R and spreadsheets write 15 digits, which is coarser than float64's own rounding.
func TestLDADropsADependentColumnThatWasSavedAsText(t *testing.T) {
	s := newSession(t, "sums.csv", generated("a,b,total,label", 200, func(random *rand.Rand, i int) string {
		a, b := 10+random.NormFloat64(), random.NormFloat64()+float64(i%2)
		return fmt.Sprintf("%.15g,%.15g,%.15g,%d", a, b, a+b, i%2)
	}))
	if r := s.json("train sums.csv --model lda"); fmt.Sprint(r.DroppedColumns) != "[total]" {
		t.Errorf("it dropped %v", r.DroppedColumns)
	}
}

func TestAFarClassDoesNotHideTwoNearOnes(t *testing.T) {
	for _, far := range []string{"1000000000", "1000000000000"} {
		table := "x,label / F.0,a / F.1,a / G.0,b / G.1,b / 0.0,c / 0.1,c"
		s := newSession(t, "far.csv", unfolded(strings.NewReplacer("F", far, "G", far[:len(far)-1]+"1").Replace(table)))
		for _, model := range []string{"lda", "qda", "nearest-means", "nearest-means --multiclass ovo"} {
			for _, scale := range []string{"none", "standard", "3"} {
				s.run("train far.csv -o m.npz --scale "+scale+" --model "+model, "6 right")
				s.run("predict m.npz far.csv", "a\na\nb\nb\nc\nc\n")
			}
		}
	}
}

func TestSoftmaxReachesItsMinimumPastOutliers(t *testing.T) {
	for table, want := range map[string]float64{
		"x,label / 15,0 / 10,1 / 17,2 / -999999999,0 / 15,1 / 17,2 / 14,0 / 15,1":            5.136350,
		"a,b,label / -99999999,9,0 / 13,14,1 / 18,14,2 / 13,-99999999,0 / 13,13,1 / 14,16,2": 1.1327046,
	} {
		s := newSession(t, "rows.csv", unfolded(table))
		for _, backend := range kernels.Available() {
			r := s.json("train rows.csv --model softmax --kernel " + backend.Name())
			if !(math.Abs(r.Objective-want) <= 5e-7) || r.Gap == nil || !(*r.Gap <= 1e-9) {
				t.Errorf("%s: the objective is %.7f, want %v", backend.Name(), r.Objective, want)
			}
		}
	}
}

func TestFaultsInTheReferenceFiles(t *testing.T) {
	shares := "train " + fixture.Path(t, "faults/shares-train.csv") +
		" --test " + fixture.Path(t, "faults/shares-test.csv")
	times, tails := fixture.Path(t, "faults/times.csv"), fixture.Path(t, "faults/heavy-tails.csv.gz")
	totals := fixture.Path(t, "faults/totals.csv")
	s := newSession(t)
	s.run(shares+" --model lda", "186 right, of 200")
	for _, model := range []string{"ridge", "nearest-means", "softmax"} {
		s.run(shares+" --scale standard --model "+model, "186 right, of 200")
	}
	s.run("train --model lda "+times, "(0 wrong")
	if r := s.json("train --model softmax " + tails); !(math.Abs(r.Objective-7730.852) <= 5e-4) || r.Iterations > 28 {
		t.Errorf("the objective is %.4f after %d iterations", r.Objective, r.Iterations)
	}
	s.run("sums -o totals.npz " + totals)
	got, want := s.json("train totals.npz").Objective, s.json("train "+totals).Objective
	if !(math.Abs(got/want-1) <= 1e-9) {
		t.Errorf("the sums give the objective %v, and the rows %v", got, want)
	}
}
