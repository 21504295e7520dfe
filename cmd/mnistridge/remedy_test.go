package main

import (
	"testing"

	"github.com/mnistridge/mnistridge/internal/numpy"
)

func TestAFailedFitNamesTheFlagThatMendsIt(t *testing.T) {
	s := newSession(t, "twice.csv", "a,b,label\n1,2,x\n2,4,x\n3,6,y\n5,10,y\n", "one.csv", "a,label\n1,x\n2,x\n")
	s.save("x.npy", numpy.Array{Shape: []int{1, 2}, Numbers: []float64{1, 2}})
	for command, want := range map[string]string{
		"train twice.csv --lambda 0":              "not unique; use a --lambda above 0",
		"train twice.csv --model qda":             "before it; add --reg",
		"train iris --model softmax --eta 1e305":  "use a smaller --eta, or use --scale standard",
		"train iris --columns 1 --order 200":      "--scale standard",
		"train iris --model lda --reg 2":          "--reg",
		"train iris --model sigmoid --epsilon -1": "--epsilon",
		"train iris --columns 1-3 --conv 8":       "--conv",
		"train twice.csv --test x.npy":            "--test-labels",
		"train one.csv":                           "check any split; or name the label column with --label",
	} {
		s.fails(command, want)
	}
}
