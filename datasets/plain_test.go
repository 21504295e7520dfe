package datasets_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/solvers"
)

func ExampleFromRows() {
	rows := [][]float64{{0, 1}, {1, 1}, {4, 0}, {5, 1}}
	data, err := datasets.FromRows(rows, []string{"low", "low", "high", "high"}) // or []float64, for a regression
	if err != nil {
		log.Fatal(err)
	}
	model, err := solvers.Ridge{}.Fit(context.Background(), data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Predict([]float64{3.5, 1}))
	// Output: high <nil>
}

func ExampleFromSeq() {
	readings := make(chan float64)
	go func() {
		defer close(readings)
		for i := range 100 {
			readings <- float64(i)
		}
	}()
	rows := func(yield func([]float64, float64) bool) {
		for x := range readings {
			if !yield([]float64{x}, 2*x+1) {
				return
			}
		}
	}
	model, err := solvers.Ridge{}.Fit(context.Background(), datasets.FromSeq(1, rows))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("trained on", model.Summary().Rows, "rows")
	// Output: trained on 100 rows
}

// once returns a sequence that goes on from where it last stopped, and reuses its slice.
func once[L any](rows [][]float64, labels []L) iter.Seq2[[]float64, L] {
	var row []float64
	next := 0
	return func(yield func([]float64, L) bool) {
		for next < len(rows) {
			row = append(row[:0], rows[next]...)
			next++
			if !yield(row, labels[next-1]) {
				return
			}
		}
	}
}

// randomRows returns rows whose class shows in their first feature. Only the first thousand differ.
func randomRows(count, features int) (rows [][]float64, labels []int) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		labels = append(labels, i%2)
		if i >= 1000 {
			rows = append(rows, rows[i-1000])
			continue
		}
		row := make([]float64, features)
		for j := range row {
			row[j] = random.NormFloat64()
		}
		row[0] += float64(i % 2)
		rows = append(rows, row)
	}
	return rows, labels
}

func TestPlainRowsAreCopied(t *testing.T) {
	rows, labels, targets := [][]float64{{1, 2}, {3, 4}}, []string{"1.0", "b"}, []float64{5, 6}
	classes := fixture.Must(datasets.FromRows(rows, labels))
	numbers := fixture.Must(datasets.FromRows(rows, targets))
	streamed := fixture.Must(datasets.Load(t.Context(), datasets.FromSeq(2, once(rows, labels)), 2))
	rows[0][0], targets[0] = 9, 9
	for _, source := range []datasets.Source{classes, streamed} {
		if got := contents(t, source); got != "[1 2 3 4] [1.0 b] []" {
			t.Errorf("got %s", got)
		}
	}
	if all := numbers.All(); all.Labels != nil || fmt.Sprint(all.Targets.Data) != "[5 6]" {
		t.Errorf("got the labels %v and the targets %v", all.Labels, all.Targets.Data)
	}
}

func TestFaultyPlainRowsAreErrors(t *testing.T) {
	ragged, two := [][]float64{{1, 2}, {3}}, []int{0, 1}
	many, _ := randomRows(70_000, 1)
	targets := make([]float64, len(many))
	targets[69_999] = math.NaN()
	for want, err := range map[string]error{
		"row 2: the row has 1 feature, and should have 2": errorOf(datasets.FromRows(ragged, two)),
		"2 rows but 1 label":                              errorOf(datasets.FromRows(ragged, two[:1])),
		"is empty":                                        errorOf(datasets.FromRows[int](nil, nil)),
		"has 0 features":                                  errorOf(datasets.FromRows([][]float64{{}, {}}, two)),
		"row 70000: the target NaN":                       errorOf(datasets.FromRows(many, targets)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	for _, c := range []struct {
		want string
		data datasets.Source
	}{
		{"row 2: the row has 1 feature, and should have 2", datasets.FromSeq(2, once(ragged, two))},
		{"has -1 features", datasets.FromSeq(-1, once(ragged, two))},
		{"no data", datasets.FromSeq[int](2, nil)},
		{"no rows", datasets.FromSeq(2, once[int](nil, nil))},
		{"row 70000: the target NaN", datasets.FromSeq(1, once(many, targets))},
		{"not a finite number", datasets.FromSeq(1, once([][]float64{{1}, {math.Inf(1)}}, two))},
		{"limit is 1000", datasets.FromSeq(1, once(many[:1], []string{strings.Repeat("n", 1001)}))},
	} {
		for range 2 { // the error stays
			_, err := solvers.Ridge{}.Fit(t.Context(), c.data)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		}
	}
}

func TestAShortSequenceServesEveryMethod(t *testing.T) {
	rows, labels := randomRows(300, 3)
	all := fixture.Must(datasets.FromRows(rows, labels))
	for _, method := range []solvers.Method{
		solvers.Ridge{}, solvers.Ridge{Form: solvers.Dual}, solvers.Ridge{Setup: solvers.Setup{BalanceClasses: true}},
		solvers.NearestMeans{}, solvers.LDA{}, solvers.QDA{}, solvers.Softmax{}, solvers.Sigmoid{},
	} {
		data := datasets.FromSeq(3, once(rows, labels))
		got := fixture.Must(fixture.Must(method.Fit(t.Context(), data)).Evaluate(t.Context(), data))
		want := fixture.Must(fixture.Must(method.Fit(t.Context(), all)).Evaluate(t.Context(), all))
		if got.Total != 300 || got.Correct != want.Correct {
			t.Errorf("%T has %d right of %d, want %d of 300", method, got.Correct, got.Total, want.Correct)
		}
	}
}

func TestALongSequenceIsReadOnce(t *testing.T) {
	const count, features = 400_000, 31 // 100 MB
	data := datasets.FromSeq(features, once(randomRows(count, features)))
	model := fixture.Must(solvers.Ridge{}.Fit(t.Context(), data))
	if got := model.Summary().Rows; got != count {
		t.Errorf("it trained on %d rows", got)
	}
	if _, err := model.Evaluate(t.Context(), data); err == nil || !strings.Contains(err.Error(), "only once") {
		t.Errorf("a second pass gives %v", err)
	}
}

func TestACancelledReadingOfASequenceLosesNoRows(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	data := datasets.FromSeq(1, func(yield func([]float64, int) bool) {
		for i := 0; i < 10 && yield([]float64{1}, i); i++ {
			cancel()
		}
	})
	if _, err := datasets.Count(ctx, data); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if rows, err := datasets.Count(t.Context(), data); rows != 10 || err != nil {
		t.Errorf("got %d rows, and %v", rows, err)
	}
}

func TestAnAbandonedSequenceIsStopped(t *testing.T) {
	stopped := make(chan struct{})
	fixture.Must(datasets.Head(t.Context(), datasets.FromSeq(1, func(yield func([]float64, int) bool) {
		defer close(stopped)
		for more := true; more; {
			more = yield([]float64{1}, 0)
		}
	}), 1))
	for range 1000 {
		runtime.GC()
		select {
		case <-stopped:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	t.Error("the sequence is still waiting to be read")
}

func TestASequenceThatPanickedIsNotTakenToHaveEnded(t *testing.T) {
	source := datasets.FromSeq(1, func(yield func([]float64, int) bool) {
		yield([]float64{1}, 0)
		panic("the cursor is closed")
	})
	func() {
		defer func() { _ = recover() }()
		_, _ = datasets.Count(t.Context(), source)
	}()
	if count, err := datasets.Count(t.Context(), source); err == nil {
		t.Errorf("a second reading ends after %d rows", count)
	}
}
