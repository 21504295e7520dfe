package main

import (
	"strings"
	"testing"
)

const houses = `rooms,town,age,price,rent
2,Ash,30,110.5,4.25
3,Ash,12,190.25,6.5
4,Elm,50,220.75,7.75
5,Elm,5,340.5,9.25
3,Oak,22,150.25,5.5
6,Oak,41,305.75,8.5
`

func TestFiguresOfTables(t *testing.T) {
	const twoClasses = "confusion.png decision_regions.png precision_recall.png "
	for command, want := range map[string]string{
		"train pets.csv":                 twoClasses + "roc.png weights.png",
		"train pets.csv --model lda":     twoClasses + "reliability.png roc.png weights.png",
		"train pets.csv --test cats.csv": "confusion.png decision_regions.png weights.png",
		"train iris --model qda":         "confusion.png reliability.png",

		"train houses.csv --regress":        "predicted.png residuals.png weights.png",
		"cv houses.csv --regress --folds 3": "cv.png predicted.png residuals.png weights.png",
		"train houses.csv --regress --label price,rent": "predicted_1.png predicted_2.png " +
			"residuals_1.png residuals_2.png weights.png",
	} {
		t.Run(command, func(t *testing.T) {
			s := newSession(t, "pets.csv", pets, "houses.csv", houses, "cats.csv", "label,size,noise\ncat,1,2\n")
			s.run(command + " --plots figures")
			s.has("figures", want)
		})
	}
}

func TestFiguresMatchLabelsAsScoresDo(t *testing.T) {
	s := newSession(t, "pets.csv", pets, "loud.csv", strings.ReplaceAll(pets, "dog", "DOG"))
	s.run("train pets.csv --model lda --test pets.csv --plots plain")
	s.run("train pets.csv --model lda --test loud.csv --plots loud")
	if s.read("plain/reliability.png") != s.read("loud/reliability.png") {
		t.Error("the spelling of the test rows' labels changes their reliability")
	}
}

func TestWeightsAreTheSameAtAnyScale(t *testing.T) {
	s := newSession(t, "pets.csv", pets)
	s.run("train pets.csv --lambda 0 --plots raw")
	s.run("train pets.csv --lambda 0 --scale standard --plots scaled")
	if s.read("raw/weights.png") != s.read("scaled/weights.png") {
		t.Error("scaling the inputs changes the effects of the same model")
	}
}

func TestFiguresAndArraysMatchLookAlikeLabels(t *testing.T) {
	const rows = "p,q,y\n0,0,cat\n1,0,cat\n0,3,dog\n1,4,dog\n"
	s := newSession(t, "train.csv", rows, "test.csv", strings.ReplaceAll(rows, "dog", "DOG"))
	for _, test := range []string{"train", "test"} {
		s.run("sweep train.csv --orders 1 --test " + test + ".csv --plots " + test + " --arrays " + test + ".npz")
	}
	if s.read("train/test_set.png") != s.read("test/test_set.png") || s.read("train.npz") != s.read("test.npz") {
		t.Error("DOG is not taken for dog")
	}
}
