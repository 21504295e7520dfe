package main

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

type shown struct {
	Model, Scale         string
	Lambda               *float64
	Features, Targets    []string
	Weights, Means       [][]float64
	Intercept, Influence []float64
	ClassWeights         []float64 `json:"class_weights"`
	Scores               map[string]map[string]float64
}

// The price is 7 + 0.001·grams + 2·stars, and 3 more for red. Grams have the least weight, and the most influence.
const prices = `stars,grams,colour,price
1,10000,red,22
2,50000,blue,61
3,20000,red,36
5,40000,blue,57
4,30000,blue,45
3,30000,red,46
`

func TestShowGivesWeightsInTheInputsUnits(t *testing.T) {
	s := newSession(t, "prices.csv", prices)
	s.run("sums prices.csv --regress -o sums.npz")
	for _, command := range []string{"prices.csv --scale standard", "prices.csv --scale 10", "prices.csv", "sums.npz"} {
		s.run("train --regress --lambda 1e-9 -o m.npz " + command)
		got := decode[shown](s, "show m.npz")
		names := []string{"stars", "grams", "colour=blue", "colour=red"}
		if got.Model != "ridge" || *got.Lambda != 1e-9 || !slices.Equal(got.Features, names) {
			t.Fatalf("%s: got %+v", command, got)
		}
		values := slices.Concat(slices.Concat(got.Weights...), got.Intercept, got.Influence)
		spread := math.Sqrt(5.0 / 3) // of the stars, and of the grams in ten thousands
		for i, want := range []float64{2, 0.001, -1.5, 1.5, 8.5, 2 * spread, 10 * spread, 0.75, 0.75} {
			if math.Abs(values[i]/want-1) > 1e-6 {
				t.Errorf("%s: number %d is %v, want %v", command, i, values[i], want)
			}
		}
		out := s.run("show m.npz --top 2", "2 other features")
		if !regexp.MustCompile(`\ngrams.*\nstars`).MatchString(out) {
			t.Errorf("%s:\n%s", command, out)
		}
	}
}

func TestShowRemembersScores(t *testing.T) {
	s := newSession(t)
	trained := s.json("cv iris --lambda 1,3 --test-size 0.2 --class-weight balanced -o m.npz")
	scores := decode[shown](s, "show m.npz").Scores
	if int(scores["test"]["correct"]) != trained.Test.Correct || scores["held_out"]["total"] != 120 {
		t.Errorf("the scores are %v", scores)
	}
	s.run("show m.npz", "balanced classes", "train error", "cv error", "test error", "petal_length")
}

func TestShowDescribesEveryKindOfFile(t *testing.T) {
	s := newSession(t, "text.npz", "hello")
	for _, model := range []string{"nearest-means", "lda", "softmax", "sigmoid --max-iter 3", "ridge --order 2"} {
		s.run("train iris --scale standard -o m.npz --model " + model)
		s.run("show m.npz", strings.Fields(model)[0], "influence", "virginica")
	}
	s.run("train iris --scale standard -o m.npz --model qda")
	if got := decode[shown](s, "show m.npz"); got.Weights != nil || math.Abs(got.Means[0][0]-5.006) > 1e-12 {
		t.Errorf("QDA gives %+v", got)
	}
	s.run("sums wine --scale 2 -o sums.npz")
	s.run("show sums.npz", "178 rows", "alcohol")
	got := decode[shown](s, "show sums.npz")
	if !slices.Equal(got.ClassWeights, []float64{59, 71, 48}) || got.Scale != "2" {
		t.Errorf("the sums give %+v", got)
	}
	s.fails("show text.npz", "damaged")
	s.fails("show absent.npz", "absent.npz")
}

func TestEveryCommandsHelpHasExamplesAndEveryFlag(t *testing.T) {
	s := newSession(t)
	for _, c := range new(app).rootCommand().Commands() {
		help := s.run(c.Name()+" --help", "Examples:\n  mnistridge "+c.Name())
		c.Flags().VisitAll(func(f *pflag.Flag) {
			isLost := strings.Contains(help, otherFlags.title) && groupOf(f.Name) == otherFlags
			if isLost || !strings.Contains(help, " --"+f.Name+" ") {
				t.Errorf("%s --%s is under no heading", c.Name(), f.Name)
			}
		})
		for line := range strings.Lines(c.Example) {
			if err := c.ParseFlags(strings.Fields(line)[2:]); err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}

func TestEachTargetCountsInItsOwnSpread(t *testing.T) {
	s := newSession(t, "rows.csv", "a,b,big,small\n1,1,1001,0.5\n-1,1,-999,0.5\n1,-1,999,-0.5\n-1,-1,-1001,-0.5\n")
	s.run("sums rows.csv --regress --label big,small -o sums.npz")
	for _, data := range []string{"rows.csv --label big,small", "sums.npz"} {
		s.run("train --regress --lambda 0 -o m.npz " + data)
		if got := decode[shown](s, "show m.npz").Influence; math.Abs(got[0]-1)+math.Abs(got[1]-1) > 1e-5 {
			t.Errorf("%s gives %v", data, got)
		}
	}
}
