package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// visits has six like rows for each of forty patients, whose class is a matter of chance.
func visits() string {
	random := rand.New(rand.NewPCG(1, 2))
	rows := []string{"patient,sick"}
	for j := range 60 {
		rows[0] += fmt.Sprint(",x", j)
	}
	for patient := range 40 {
		own := make([]int, 60)
		for j := range own {
			own[j] = random.IntN(100)
		}
		for range 6 {
			row := fmt.Sprintf("%d,%d", 100+patient, patient%2)
			for _, x := range own {
				row += fmt.Sprint(",", x+random.IntN(3))
			}
			rows = append(rows, row)
		}
	}
	return strings.Join(rows, "\n")
}

func decode[T any](s *session, command string) (report T) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.run(command+" --json")), &report); err != nil {
		s.Fatalf("%s: %v", command, err)
	}
	return report
}

type validated struct {
	Features int
	Metric   string
	Lambda   float64
	Runs     []struct {
		Total, Correct int
		Spread         float64
		Folds          []float64
	}
}

func TestGroupsKeepAPatientOutOfTheirOwnTest(t *testing.T) {
	s := newSession(t, "visits.csv", visits(), "gap.csv", "g,x,y\na,1,p\nNA,2,q\nb,3,p\nc,4,q\n")
	plain := decode[validated](s, "cv visits.csv --label sick --lambda 1 --drop patient")
	grouped := decode[validated](s, "cv visits.csv --label sick --lambda 1 --group patient -o m.npz")
	if plain.Runs[0].Correct < 230 || grouped.Runs[0].Correct > 170 || grouped.Features != 60 {
		t.Errorf("plain folds give %+v, and groups %+v", plain, grouped)
	}
	s.run("show m.npz", `5, by the groups in column "patient"`)
	s.run("predict m.npz visits.csv --id patient", "100,0")
	s.run("cv visits.csv --label sick --lambda 1 --group 1 --test visits.csv", "test error")

	s.fails("cv visits.csv --label sick --group patient --folds 41", "40 groups")
	s.fails("cv visits.csv --label sick --group patient --test-size 0.2", "--test")
	s.fails("cv visits.csv --label sick --group patient --ordered", "not both")
	s.fails("train visits.csv --group patient", "mnistridge cv")
	s.fails("cv visits.csv --label sick --group sick", "cannot also be the group")
	s.run("cv visits.csv --label sick --lambda 1 --group patient --columns 1,3-5", "3 features")
	s.fails("cv gap.csv --group g --folds 2", "1 of the rows")
	s.fails("cv iris --group 1", "--group does not apply")
}

func TestOrderedFoldsScoreOnlyLaterRows(t *testing.T) {
	s := newSession(t, "trend.csv", "t,y\n0,0\n1,1\n2,2\n3,4\n4,4\n5,5\n6,9\n")
	// Fitted to the first three rows, the line misses by 1 and 0. Fitted to five, by 0.5 and 2.4.
	const ordered = "cv trend.csv --columns t --regress --ordered "
	got := decode[validated](s, ordered+"--folds 2 --lambda 0 --metric mae").Runs[0]
	if got.Total != 4 || math.Abs(got.Folds[0]-0.5)+math.Abs(got.Folds[1]-1.45)+math.Abs(got.Spread-0.475) > 1e-12 {
		t.Errorf("got %+v", got)
	}
	s.fails(ordered+"--folds loo", "ordered")
	s.fails(ordered+"--seed 1", "--seed")
}

// screening has one positive in twenty, which overlap the others.
func screening() string {
	random := rand.New(rand.NewPCG(3, 4))
	rows := []string{"level,result"}
	for i := range 1000 {
		level, result := random.NormFloat64(), "clear"
		if i%20 == 0 {
			level, result = level+2, "sick"
		}
		rows = append(rows, fmt.Sprintf("%.3f,%s", level, result))
	}
	return strings.Join(rows, "\n")
}

func TestARareClassIsReportedUnasked(t *testing.T) {
	s := newSession(t, "screen.csv", screening())
	s.run("train screen.csv --test screen.csv",
		"a majority guess is 5.00% wrong", "balanced accuracy", "AUC 0.88", "recall")
	if out := s.run("train iris --test iris"); strings.Contains(out, "recall") || strings.Contains(out, "held out") {
		t.Errorf("the report on even classes is\n%s", out)
	}
	s.run("train iris --confusion", "recall")
}

func TestTheMetricPicksTheSetting(t *testing.T) {
	s := newSession(t, "screen.csv", screening())
	if got := decode[validated](s, "cv screen.csv --class-weight balanced"); got.Metric != "balanced-accuracy" {
		t.Errorf("the metric is %q", got.Metric)
	}
	if s.run("cv screen.csv"); !strings.Contains(s.stderr, "no setting beats guessing") {
		t.Errorf("the note is %q", s.stderr)
	}
	const softmax = "cv screen.csv --model softmax --lambda 0.001,1e5 --metric "
	if got := decode[validated](s, softmax+"balanced-accuracy"); got.Lambda != 0.001 {
		t.Errorf("the best λ is %v", got.Lambda)
	}
	s.run(softmax+"auc", "AUC", "± by fold")
	s.fails("cv iris --metric auc", "two classes")
	s.fails("cv iris --metric mae", "macro-f1")
}

func TestATrainingScoreComesWithTheCommandThatHoldsRowsOut(t *testing.T) {
	s := newSession(t, "it's.csv", screening())
	const flags = "--model lda --label result --header"
	s.run("train it's.csv -o m.npz --threads 1 "+flags, "not held out", `mnistridge cv 'it'\''s.csv' --`)
	_, advice, _ := strings.Cut(s.run("train it's.csv -o m.npz --threads 1 "+flags), `.csv' `)
	advice, _, _ = strings.Cut(advice, "\n")
	if !slices.Equal(slices.Sorted(strings.FieldsSeq(advice)), slices.Sorted(strings.FieldsSeq(flags))) {
		t.Errorf("the flags are %q", advice)
	}
}

func TestCalibratingChangesNoScore(t *testing.T) {
	s := newSession(t, "screen.csv", screening())
	for _, command := range []string{"train wine", "train wine --model nearest-means", "cv wine --folds loo"} {
		s.run(command + " -o plain.npz")
		s.run(command+" -o m.npz --calibrate", "calibrated with T = ")
		if s.run("predict m.npz wine --scores") != s.run("predict plain.npz wine --scores") {
			t.Errorf("%s --calibrate changes the scores", command)
		}
		s.run("predict m.npz wine --proba", "proba_")
		s.fails("predict plain.npz wine --proba", "--calibrate")
	}
	s.run("sums screen.csv -o sums.npz")
	s.fails("train sums.npz --calibrate", "the rows themselves")
	s.fails("train wine --calibrate --model lda", "ridge and nearest-means")
	s.fails("train screen.csv --calibrate --label level --regress", "regression")
}

func TestGroupsOfOneValueAreJoinedUnlessTextIsExact(t *testing.T) {
	s := newSession(t, "rows.csv", "g,x,y\n7,1,p\n007,2,q\nAnn,3,p\nann,4,q\n3.1,5,p\n3.10,6,q\n")
	if s.fails("cv rows.csv --group g --folds 6", "3 groups"); !strings.Contains(s.stderr, `"007"`) {
		t.Errorf("the note is %q", s.stderr)
	}
	s.run("cv rows.csv --group g --folds 6 --exact-text")
}

func TestAFoldLeftWithOneClassIsExplained(t *testing.T) {
	s := newSession(t, "rows.csv", "x,y\n1,p\n2,p\n3,p\n4,p\n5,p\n6,p\n7,p\n8,p\n9,p\n3,q\n")
	for _, model := range []string{"ridge", "nearest-means"} {
		s.fails("cv rows.csv --ordered --folds 2 --model "+model, "the first 4 rows")
		s.fails("train rows.csv --calibrate --model "+model, "another class needs more rows")
	}
}

func TestRanksKeepWithinTheMemoryLimit(t *testing.T) {
	_, rows, _ := strings.Cut(screening(), "\n")
	s := newSession(t, "screen.csv", screening()+strings.Repeat("\n"+rows, 99))
	for _, command := range []string{"cv screen.csv", "sweep screen.csv --orders 1..9"} {
		s.run(command+" --json", `"auc"`)
		if out := s.run(command + " --json --max-memory 2MB"); strings.Contains(out, `"auc"`) {
			t.Errorf("%s ranks its rows in too little memory", command)
		}
	}
	s.fails("cv screen.csv --metric auc --max-memory 2MB", "--max-memory")
	s.fails("train screen.csv --calibrate --max-memory 5MB", "held-out scores")
}

func TestCurvesOfCVAreOfHeldOutRows(t *testing.T) {
	s := newSession(t, "visits.csv", visits())
	const command = "cv visits.csv --label sick --lambda 1 --calibrate --plots "
	s.run(command + "grouped --group patient")
	s.run(command + "plain --drop patient")
	// The models have the same weights, so only the folds can make their rankings differ.
	same := func(figure string) bool { return s.read("grouped/"+figure) == s.read("plain/"+figure) }
	if same("roc.png") || !same("weights.png") {
		t.Error("the ROC curve does not follow the folds")
	}
}
