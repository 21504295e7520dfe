package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/numpy"
)

// allocatesUnder checks the bytes that work allocates in all, which bound its peak.
func (s *session) allocatesUnder(limit uint64, what string, work func()) {
	s.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > limit {
		s.Errorf("%s: allocated %d MB", what, allocated/1e6)
	}
}

// refusesCheaply runs a command that must be refused under 50 MB, before it has used that much.
func (s *session) refusesCheaply(command, want string) {
	s.Helper()
	s.allocatesUnder(50e6, command, func() { s.fails(command+" --max-memory 50MB", want) })
}

// manyClasses returns a table with two rows for each of a range of classes.
func manyClasses(from, to int) string {
	table := bytes.NewBufferString("x,z,label\n")
	for k := from; k < to; k++ {
		fmt.Fprintf(table, "%d,0,c%d\n%d,1,c%d\n", k, k, k, k)
	}
	return table.String()
}

func TestConfusionMatricesKeepToTheLimit(t *testing.T) {
	s := newSession(t, "many.csv", manyClasses(0, 5000), "few.csv", manyClasses(0, 3),
		"first.csv", manyClasses(0, 2000), "second.csv", manyClasses(2000, 4000))
	s.run("train many.csv -o m.npz --max-memory 50MB")
	s.run("sums many.csv -o sums.npz")
	for _, flag := range []string{"--confusion", "--json", "--plots figures"} {
		for _, command := range []string{
			"train many.csv", "train many.csv --test-size 0.2", "train many.csv --model softmax",
			"train first.csv second.csv", "train sums.npz --test few.csv",
			"cv many.csv", "cv many.csv --folds loo --lambda 1", "sweep many.csv",
		} {
			s.refusesCheaply(command+" -o new.npz "+flag, "confusion matri")
		}
	}
	s.refusesCheaply("eval m.npz few.csv --confusion", "confusion matrix of 5000 classes")
	s.refusesCheaply("eval m.npz few.csv --json", "confusion matrix of 5000 classes")
	s.has(".", "few.csv first.csv m.npz many.csv second.csv sums.npz")

	// Matrices that fit are whole.
	r := s.json("train few.csv --model nearest-means --max-memory 50MB")
	if fmt.Sprint(r.Train.Confusion) != "[[2 0 0] [0 2 0] [0 0 2]]" {
		t.Errorf("the matrix is %v", r.Train.Confusion)
	}
}

func TestManyClassesNeedNoMatrixUnlessItIsShown(t *testing.T) {
	s := newSession(t, "many.csv", manyClasses(0, 10_000), "few.csv", manyClasses(0, 3))
	const matrix = 8 * 10_000 * 10_000
	s.run("sums many.csv -o sums.npz")
	s.run("train many.csv --model nearest-means -o m.npz --max-memory 50MB", "20,000 right")
	for command, want := range map[string]string{
		"train sums.npz --test few.csv": "of 6)",
		"eval m.npz few.csv":            "6 right",
		"predict m.npz few.csv":         "c0\nc0\nc1\nc1\nc2\nc2\n",
	} {
		s.allocatesUnder(matrix/10, command, func() { s.run(command+" --max-memory 50MB", want) })
	}
	s.fails("predict m.npz few.csv --max-memory 100kB", "loading m.npz needs")
}

// writeBlankSet writes one part of an IDX set, with gzipped images of 100 pixels.
func (s *session) writeBlankSet(prefix string, rows uint32) {
	var images bytes.Buffer
	w := fixture.Must(gzip.NewWriterLevel(&images, gzip.BestSpeed))
	s.must(binary.Write(w, binary.BigEndian, []uint32{0x803, rows, 10, 10}))
	fixture.Must(w.Write(make([]byte, 100*rows)))
	s.must(w.Close())
	s.write(prefix+"-images-idx3-ubyte.gz", images.String())
	header := fixture.Must(binary.Append(nil, binary.BigEndian, []uint32{0x801, rows}))
	s.write(prefix+"-labels-idx1-ubyte", string(header)+strings.Repeat("\x00\x01", int(rows/2)))
}

func TestIDXFoldersKeepToTheLimit(t *testing.T) {
	s := newSession(t)
	s.writeBlankSet("large/train", 600_000)
	s.writeBlankSet("half/train", 300_000)
	s.run("train half -o m.npz --max-memory 50MB")
	for _, command := range []string{
		"train large", "cv large", "sweep large", "sums large -o sums.npz", "eval m.npz large", "predict m.npz large",
	} {
		s.refusesCheaply(command, "unpacking large needs")
	}
	s.refusesCheaply("train half half", "unpacked IDX files take the other 30 MiB")
	s.refusesCheaply("train half --test half", "unpacked IDX files take the other 30 MiB")

	// Scoring has no use for the training part.
	s.writeBlankSet("large/t10k", 10)
	s.run("eval m.npz large --max-memory 50MB", "of 10)")
}

func TestCollectorFollowsTheLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 40))
	limitHeap(1 << 30)
	limitHeap(1 << 35) // a lower limit stays
	if got := debug.SetMemoryLimit(-1); got != 1<<30+heapFloor {
		t.Errorf("the collector's limit is %d", got)
	}
}

func TestAnArrayThatAModelDoesNotUseIsNotCounted(t *testing.T) {
	s := newSession(t)
	s.run("train iris -o m.npz")
	saved := fixture.Must(zip.OpenReader("m.npz"))
	var padded bytes.Buffer
	archive := zip.NewWriter(&padded)
	for _, member := range saved.File {
		s.must(archive.Copy(member))
	}
	unused := fixture.Must(archive.Create("unused.npy"))
	s.must(numpy.Vector(make([]float64, 1<<20)).Write(unused), archive.Close(), saved.Close())
	s.write("padded.npz", padded.String())
	s.run("eval padded.npz iris --max-memory 1MB")
}

// limitWatcher records the collector's limit as it is when a command writes its report.
type limitWatcher struct{ limit int64 }

func (w *limitWatcher) Write(report []byte) (int, error) {
	w.limit = debug.SetMemoryLimit(-1)
	return len(report), nil
}

func TestTheCollectorIsHeldToTheLimit(t *testing.T) {
	var watcher limitWatcher
	run(t.Context(), strings.Fields("train iris --max-memory 100MB"), nil, &watcher, io.Discard)
	if watcher.limit != heapFloor+100e6 {
		t.Errorf("the collector's limit is %d", watcher.limit)
	}
}
