package main

import "testing"

const bare = "1,9,0\n2,8,0\n3,9,0\n8,1,1\n9,2,1\n8,3,1\n"

func TestColumnsAreNeverMisreadInSilence(t *testing.T) {
	s := newSession(t, "bare.csv", bare, "named.csv", "a,b,label\n"+bare, "labels.txt", "0\n0\n0\n1\n1\n1\n",
		"ids.csv", "id,a,b\n101,1,9\n", "first.csv", "1,8,1\n0,1,9\n", "wider.csv", "a,b,extra,label\n1,9,5,0\n",
		"gap.csv", "a,b\n1,9\n,\n9,1\n", "top.csv", "a,b\n,\n1,9\n9,1\n",
		"spectra.csv", "400,410,species\n1,9,a\n2,8,a\n3,9,a\n8,1,b\n9,2,b\n8,3,b\n")
	s.run("train bare.csv -o bare.npz")
	s.run("train named.csv -o named.npz", `2 classes in column "label"`)
	s.fails("predict bare.npz ids.csv", "--id")
	s.run("predict bare.npz ids.csv --id id -o -", "101,0")
	s.run("predict named.npz bare.csv", "by position", "column 3 is taken as the label")
	s.run("predict named.npz first.csv --label 1", "prediction\n1\n0\n")
	s.run("predict named.npz gap.csv", "cells are all empty")
	s.run("predict named.npz top.csv", "cells are all empty")
	s.fails("train named.csv --labels labels.txt", "would be a feature")
	s.run("train named.csv wider.csv", "extra ones are not used")
	s.fails("train spectra.csv", "--header")
	s.run("train spectra.csv --header", "6 rows")
}

func TestSumsRememberTheirWeightColumn(t *testing.T) {
	s := newSession(t, "jan.csv", "a,w,label\n1,1,0\n2,5,0\n8,1,1\n9,2,1\n", "feb.csv", "a,w,label\n5,100,0\n4,50,1\n")
	s.run("sums jan.csv --weight w -o all.npz")
	s.run("sums all.npz feb.csv --scale 1 -o all.npz")
	got, want := s.json("train all.npz").Objective, s.json("train jan.csv feb.csv --weight w").Objective
	if got < want-1e-9 || got > want+1e-9 {
		t.Errorf("the objective is %v, want %v", got, want)
	}
	s.run("sums jan.csv --order 2 -o square.npz")
	s.fails("train square.npz --order 2 --scale standard", "cannot be standardized")
}

func TestNoOutputReplacesAnInput(t *testing.T) {
	s := newSession(t, "bare.csv", bare)
	for _, flag := range []string{"-o", "--trace", "--cpuprofile", "--memprofile"} {
		s.fails("train bare.csv "+flag+" bare.csv", "also an input")
	}
	s.fails("train bare.csv --plots bare.csv", "is a file")
	s.fails("train bare.csv -o -", "standard output")
	s.fails("train bare.csv --test nothing.csv --test bare.csv", "only once")
	s.fails("train iris --columns 1,1", "at most once")
	s.fails("cv iris --max-memory 1kB", "3 classes")
	if s.has(".", "bare.csv"); s.read("bare.csv") != bare {
		t.Error("the input changed")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	s := newSession(t, "pets.csv", pets, "broken.npz", "PK\x03\x04 and no more", "gap.csv", "x,y\n1,a\noops,b\n")
	s.run("train pets.csv -o m.npz")
	for command, want := range map[string]string{
		"train nothing.csv":                        "built-in sets are",
		"train gap.csv":                            "line 3",
		"train iris --reg 0.1":                     "--reg does not apply to ridge",
		"train iris --model lda --verify":          "--verify does not apply",
		"train iris --label species":               "--label does not apply",
		"train iris --labels pets.csv":             "labels of its own",
		"train iris --seed 1":                      "--seed does not apply",
		"train iris --patch 3":                     "only with --conv",
		"train iris --lambda 1,2":                  "only cv",
		"train iris --lambda -1":                   "zero or more",
		"train iris --lambda nan":                  "zero or more",
		"train iris --scale 0":                     "--scale",
		"train iris --kernel mmx":                  "portable",
		"train iris --threads 0":                   "--threads",
		"train iris --intercept maybe":             "penalized",
		"train iris --test-size 1":                 "between 0 and 1",
		"train iris --test wine":                   "is named",
		"train iris --order 9 --max-memory 1kB":    "--max-memory",
		"train iris --model softmax --epsilon 1":   "--eta",
		"train pets.csv -o pets.csv":               "also an input",
		"train pets.csv -o nowhere/m.npz":          "no folder",
		"train - --test -":                         "only once",
		"cv pets.csv --folds 7":                    "7 folds",
		"sweep --orders 3..1":                      "--orders",
		"eval broken.npz pets.csv":                 "damaged",
		"eval m.npz":                               "usage",
		"predict m.npz pets.csv --proba":           "no probabilities",
		"predict m.npz pets.csv --lambda 1":        "unknown flag",
		"predict m.npz gap.csv -o predictions.csv": "missing",
		"data iris --part test":                    "does not apply",
		"bench fft/8":                              "no workload",
	} {
		s.fails(command, want)
	}
	s.has(".", "broken.npz gap.csv m.npz pets.csv")
}
