package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/linalg"
)

func TestTrainOnMNIST(t *testing.T) {
	fixture.MNIST(t)
	s := newSession(t)
	s.run("train --confusion -o m.npz --cpuprofile cpu --memprofile mem --trace trace --plots figures",
		"8,536 wrong", "1,397 wrong", "λ = 0.0001", "1107")
	s.has(".", "cpu figures m.npz mem trace")
	s.has("figures", "confusion.png mistakes.png weights.png")
	r := s.json("train mnist --intercept none --scale none --kernel portable")
	got := fmt.Sprint(r.Model, r.Kernel, r.Form, r.Precision, r.Lambda, r.Features,
		len(r.Classes), r.Train.Correct, r.Test.Correct, len(r.Seconds))
	if got != "ridgeportableprimalfloat640.0001 784 10 51116 8534 3" {
		t.Errorf("got %s", got)
	}

	// Kaggle's form of the test set, and the cache's own folder, are the same rows.
	s.run("data mnist --part test -o test.csv")
	for _, data := range []string{"mnist", "test.csv", strings.TrimSpace(s.run("data mnist"))} {
		if r := s.json("eval m.npz " + data); r.Correct != 8603 || r.Total != 10000 {
			t.Errorf("%s: got %d/%d", data, r.Correct, r.Total)
		}
	}
	s.run("train test.csv --scale 255 --verify", "gonum's Cholesky differs")
}

func TestConvolutionOnMNIST(t *testing.T) {
	fixture.MNIST(t)
	s := newSession(t)
	r := s.json("train --conv 4096 --deskew -o m.npz")
	saved := s.json("eval m.npz mnist")
	if r.Test.Correct < 9935 || r.Features != 4096 || fmt.Sprint(saved.score) != fmt.Sprint(*r.Test) {
		t.Errorf("got %d right, and %d once saved", r.Test.Correct, saved.Correct)
	}
	s.run("data mnist --part test -o test.csv")
	s.run("cv test.csv --conv 128 --folds 2 --lambda 10,1000 --plots figures --verify", "128 features")
	s.has("figures", "confusion.png cv.png cv_confusion.png filters.png mistakes.png")
}

func TestPredictMatchesColumnsByName(t *testing.T) {
	s := newSession(t, "pets.csv", pets, "swapped.csv", "id,noise,size\n=1+1,5,8\n-3,5,1\n",
		"bare.csv", "8,5\n1,5\n", "short.csv", "noise\n5\n")
	s.run("train pets.csv --model lda -o m.npz")
	for command, want := range map[string]string{
		"predict m.npz swapped.csv":         "prediction\ndog\ncat\n",
		"predict m.npz bare.csv":            "prediction\ndog\ncat\n",
		"predict m.npz swapped.csv --id id": "id,prediction\n'=1+1,dog\n-3,cat\n",
	} {
		if got := s.run(command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	s.run("predict m.npz pets.csv --scores --proba -o out.csv")
	header, _, _ := strings.Cut(s.read("out.csv"), "\n")
	if header != "prediction,score_cat,score_dog,proba_cat,proba_dog" {
		t.Errorf("the header is %s", header)
	}
	s.fails("predict m.npz short.csv", `"size" is missing`)
}

func TestLabelsStayTextAndSortAsNumbers(t *testing.T) {
	s := newSession(t, "a.csv", "x,y\n0,10\n1,10.0\n5,2\n6,2\n", "b.csv", "x,y\n0,10\n9,new\n",
		"c.csv", "x,y\n0,@a\n1,@a\n5,-1\n6,-1\n")
	r := s.json("train a.csv --test b.csv")
	if !slices.Equal(r.Classes, []string{"2", "10"}) || fmt.Sprint(*r.Test) != "{1 2 0 [[0 0] [0 1]] 0 0}" ||
		!strings.Contains(s.stderr, "not trained on") {
		t.Errorf("got classes %v and score %v", r.Classes, *r.Test)
	}
	s.run("train c.csv -o m.npz")
	s.run("predict m.npz c.csv", "'@a\n'@a\n-1\n-1\n")
}

func (s *session) save(name string, array numpy.Array) {
	var file bytes.Buffer
	if err := errors.Join(array.Write(&file), os.WriteFile(name, file.Bytes(), 0o666)); err != nil {
		s.Fatal(err)
	}
}

func TestEveryFormOfDataGivesOneResult(t *testing.T) {
	lines := strings.SplitAfter(pets, "\n")
	s := newSession(t, "pets.csv", pets, "top.csv", strings.Join(lines[:3], ""),
		"rest.csv", "noise;size;label\n5;1,5;cat\n4;8;dog\n6;9;dog\n5;7;dog\n",
		"x.csv", "1,7\n2,3\n1.5,5\n8,4\n9,6\n7,5\n", "y.txt", "cat\ncat\ncat\ndog\ndog\ndog\n")
	s.save("x.npy", numpy.Matrix(linalg.NewView([]float64{1, 7, 2, 3, 1.5, 5, 8, 4, 9, 6, 7, 5}, 6, 2)))
	s.save("y.npy", numpy.Strings(strings.Fields(s.read("y.txt"))))
	s.stdin = pets
	want := s.json("train pets.csv --lambda 1")
	for _, data := range []string{
		"-", "top.csv rest.csv", "x.npy --labels y.npy", "x.npy --labels y.txt",
		"x.csv --labels y.npy", "x.csv --labels y.txt --form dual",
	} {
		got := s.json("train --lambda 1 " + data)
		if fmt.Sprintf("%.12f %v", got.Objective, *got.Train) != fmt.Sprintf("%.12f %v", want.Objective, *want.Train) {
			t.Errorf("%s: got %v, want %v", data, got.Objective, want.Objective)
		}
	}
	s.run("train x.npy --labels y.npy --columns 1 -o m.npz", "1 feature")
	s.run("eval m.npz x.npy --labels y.txt", "6 right")
}

func TestOnlyPredictTakesIDXImagesWithoutLabels(t *testing.T) {
	s := newSession(t, "pets.csv", pets,
		"t10k-images-idx3-ubyte", "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x02\x09\x05\x01\x05")
	s.run("train pets.csv -o m.npz")
	s.run("predict m.npz .", "dog\ncat\n")
	s.fails("eval m.npz .", "have no labels")
}

func TestRegression(t *testing.T) {
	s := newSession(t, "line.csv", "x,w,a,b\n0,1,1,0\n1,1,3,-1\n2,2,5,-2\n3,1,7,-3\n")
	r := s.json("train line.csv --regress --label a,b --weight w --lambda 0 --verify -o m.npz")
	if r.Train.RMSE > 1e-15 || r.Train.R2 != 1 {
		t.Errorf("got %+v", *r.Train)
	}
	s.run("predict m.npz line.csv", "prediction_a,prediction_b\n1,", "\n7,-3\n")
	s.run("eval m.npz line.csv", "R² 1.000000")
	s.run("cv line.csv --regress --label a --columns x --folds loo --lambda 0,1", "λ = 0,")
}

func TestSweep(t *testing.T) {
	s := newSession(t)
	r := s.json("sweep --arrays a.npz -o m.npz --verify")
	best := r.Orders[14]
	summary := fmt.Sprint(best.Columns, best.Resolved, best.Train.Correct, best.Test.Correct)
	if r.BestOrder != 15 || len(r.Orders) != 30 || summary != "136 true 3643 1570" {
		t.Errorf("the best is order %d, and order 15 is %+v", r.BestOrder, best)
	}
	s.run("eval m.npz blobs", "1,570 right")
	arrays := fixture.Must(numpy.ReadArchive(strings.NewReader(s.read("a.npz")), int64(len(s.read("a.npz")))))
	p, w, correct := arrays["best_P_test"], arrays["best_wp"], 0
	scores := linalg.NewDense(p.Shape[0], w.Shape[1])
	linalg.Engine{}.Mul(scores, linalg.NewView(p.Numbers, p.Shape[0], p.Shape[1]),
		linalg.NewView(w.Numbers, w.Shape[0], w.Shape[1]))
	for i, label := range arrays["Y_test"].Numbers {
		row := scores.Row(i)
		if row[int(label)] == slices.Max(row) && arrays["Y_test_onehot"].Numbers[3*i+int(label)] == 1 {
			correct++
		}
	}
	if len(arrays) != 12 || correct != 1570 || arrays["best_test_acc"].Numbers[0] != 1570./1611 {
		t.Errorf("%d arrays, which get %d right", len(arrays), correct)
	}

	if r := s.json("sweep --select train"); r.BestOrder != 22 {
		t.Errorf("the best on the training rows is order %d", r.BestOrder)
	}
	s.run("sweep --orders 1,2 --plots figures")
	s.has("figures", "accuracy_by_order.png decision_boundary_order=1.png decision_boundary_order=2.png "+
		"test_set.png train_set.png")
	wine := s.json("sweep wine --columns 1,2")
	last := wine.Orders[29]
	if last.Resolved || last.Test != nil || wine.Orders[0].Test.Total != 54 ||
		!strings.Contains(s.stderr, "--scale standard") {
		t.Errorf("order 30 is %+v, with the note %q", last, s.stderr)
	}
}

func TestCrossValidation(t *testing.T) {
	s := newSession(t, "pets.csv", pets)
	for _, grid := range []string{"0.1,1", "1,0.1"} {
		r := s.json("cv pets.csv --folds 3 --lambda " + grid)
		if r.Lambda != 1 || r.Runs[0].Correct != 6 || r.Runs[1].Total != 6 || !strings.Contains(s.stderr, "edge") {
			t.Errorf("%s: got %+v", grid, r)
		}
	}
	s.run("cv iris --model qda --reg 0,0.5 --plots figures", "Most confused: versicolor and virginica")
	s.run("cv iris --model softmax --eta 0.001 --max-iter 5", "mean iterations", "cap of 5")
	s.run("cv iris --model nearest-means --multiclass ovr --columns 1,2 --folds loo --plots figures", "indeterminate")
	s.has("figures", "boundary_1_rest.png boundary_2_rest.png boundary_3_rest.png "+
		"confusion.png cv.png cv_confusion.png decision_regions.png reliability.png weights.png")
}

func TestInfoVersionAndBench(t *testing.T) {
	s := newSession(t)
	s.run("info --kernel portable", "kernel       portable", "cache folder")
	s.run("--version", "mnistridge version")
	s.run("bench cholesky/40 --time 1ms", "of peak", "gonum")
}
