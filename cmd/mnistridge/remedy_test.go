package main

import "testing"

func TestAFailedFitNamesTheFlagThatMendsIt(t *testing.T) {
	s := newSession(t, "twice.csv", "a,b,label\n1,2,x\n2,4,x\n3,6,y\n5,10,y\n", "one.csv", "a,label\n1,x\n2,x\n")
	for command, want := range map[string]string{
		"train twice.csv --lambda 0":             "not unique; use a --lambda above 0",
		"train twice.csv --model qda":            "before it; add --reg",
		"train iris --model softmax --eta 1e305": "use a smaller --eta, or use --scale standard",
		"train iris --columns 1 --order 200":     "--scale standard",
		"train one.csv":                          "check any split; or name the label column with --label",
	} {
		s.fails(command, want)
	}
}
