package bench

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
)

// run times each workload in each way that it has. The names suit benchstat:
//
//	go test -bench . -count 6 ./bench | benchstat -col /by -row .name,/work -
func run(b *testing.B, e linalg.Engine, ways []string, names ...string) {
	for _, name := range names {
		b.Run("work="+strings.Replace(name, "/", "_", 1), func(b *testing.B) {
			w, err := prepare(b.Context(), e, name)
			if err != nil {
				b.Fatal(err)
			}
			for _, way := range ways {
				if w.ways[way] != nil {
					b.Run("by="+way, func(b *testing.B) { measure(b, w, way) })
				}
			}
		})
	}
}

// measure leaves out the time to restore overwritten data. Stopping the timer for
// that would cost more than the smallest workloads take.
func measure(b *testing.B, w *workload, way string) {
	var total time.Duration
	for b.Loop() {
		total += fixture.Must(w.time(way))
	}
	b.ReportMetric(float64(total)/float64(b.N), "ns/op")
	if w.operations > 0 {
		b.ReportMetric(w.operations*float64(b.N)/total.Seconds()/1e9, "Gop/s")
	}
}

var everyWay = []string{Ours, Adapter, Gonum}

func BenchmarkBytes(b *testing.B) {
	run(b, linalg.Engine{}, everyWay, "byte-gram/mnist", "byte-gram/20000x784",
		"byte-gram/1000003x37", "byte-gram/5000x3001")
}

func BenchmarkFloats(b *testing.B) {
	run(b, linalg.Engine{}, everyWay, "gram/20000x784", "gram/1000000x16", "outer/64x100000", "product/2048x2048x2048",
		"cholesky/128", "cholesky/496", "cholesky/785", "cholesky-lower/785", "cholesky/2048",
		"solve/785x1", "solve/785x10", "gram32/20000x784", "gram-mixed/20000x784", "product32/2048x2048x2048")
}

func BenchmarkTiny(b *testing.B) {
	for _, n := range []int{3, 4, 6, 8, 10, 12, 16, 24, 32} {
		run(b, linalg.Engine{}, everyWay[1:], fmt.Sprintf("product/%dx%[1]dx%[1]d", n), fmt.Sprintf("gram/%dx%[1]d", n),
			fmt.Sprint("cholesky/", n), fmt.Sprintf("solve/%dx1", n), fmt.Sprintf("solve/%dx%[1]d", n))
	}
}

func BenchmarkBackends(b *testing.B) {
	for _, backend := range kernels.Available() {
		b.Run("kernel="+backend.Name(), func(b *testing.B) {
			run(b, linalg.Engine{Backend: backend}, everyWay[:1],
				"byte-gram/mnist", "gram/5000x784", "cholesky/785", "score/mnist")
		})
	}
}

func BenchmarkJobs(b *testing.B) {
	run(b, linalg.Engine{}, everyWay, "ridge/mnist", "score/mnist", "predict-row/mnist", "sweep/blobs",
		"nearest-means/mnist", "lda/mnist", "qda/mnist", "qda-score/mnist", "softmax/mnist", "cv/mnist", "loo/mnist")
}

func TestEveryKindRuns(t *testing.T) {
	shapes := map[string]string{
		"cholesky": "20", "cholesky-lower": "20", "product": "9x10x11", "product32": "9x10x11", "sweep": "90x2@4",
	}
	suite := Suite{Beside: []string{Gonum, Adapter}, Budget: 1}
	for _, kind := range Kinds() {
		suite.Names = append(suite.Names, kind+"/"+cmp.Or(shapes[kind], "200x16"))
	}
	for _, result := range fixture.Must(suite.Run(t.Context())).Results {
		if _, ok := result.Seconds[Ours]; !ok {
			t.Errorf("%s was not timed", result.Name)
		}
	}
	for _, name := range []string{"gram", "gram/3", "gram/0x3", "fft/8", "gram/9999999x9999999"} {
		if _, err := prepare(t.Context(), linalg.Engine{}, name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
