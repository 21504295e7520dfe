package mnist

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
)

func openFiles(t *testing.T, contents files) *Set {
	t.Helper()
	set, err := Open(writeFolder(t, contents))
	must(t, err)
	t.Cleanup(func() { must(t, set.Close()) })
	return set
}

func pair(images, labels []byte) files {
	return files{"train-images-idx3-ubyte": images, "train-labels-idx1-ubyte": labels}
}

func TestOpenNamesAndCompression(t *testing.T) {
	for name, contents := range map[string]files{
		"dots":           {"train-images.idx3-ubyte": tinyImages, "train-labels.idx1-ubyte": tinyLabels},
		"raw named gz":   {"train-images-idx3-ubyte.gz": tinyImages, "train-labels-idx1-ubyte.gz": tinyLabels},
		"gzip not named": pair(gzipped(tinyImages), gzipped(tinyLabels)),
		"gzip members":   pair(append(gzipped(tinyImages[:18]), gzipped(tinyImages[18:])...), tinyLabels),
		"clutter": {
			"train-images-idx3-ubyte.gz": nil, "train-images.idx3-ubyte": tinyImages, "._train-images-idx3-ubyte": nil,
			"Train-Labels-idx1-ubyte": tinyLabels, "train-labels.tsv": nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			set := openFiles(t, contents)
			wantTiny(t, set.Train)
			if set.Test != nil {
				t.Error("there is a test part")
			}
		})
	}
}

func TestOpenEMNIST(t *testing.T) {
	set := openFiles(t, files{
		"emnist-letters-train-images-idx3-ubyte.gz": gzipped(tinyImages),
		"emnist-letters-train-labels-idx1-ubyte.gz": gzipped(tinyLabels),
		"emnist-letters-test-images-idx3-ubyte.gz":  gzipped(idx(typeUint8, []byte{8, 9}, 1, 1, 2)),
		"emnist-letters-test-labels-idx1-ubyte.gz":  gzipped(idx(typeUint8, []byte{1}, 1)),
	})
	wantTiny(t, set.Train)
	wantRows(t, set.Test, []float64{8, 9}, "1")
}

func TestOpenQMNIST(t *testing.T) {
	labels := slices.Repeat([]int32{99}, 3*8)
	labels[0], labels[8], labels[16] = 26, 1, 26
	set := openFiles(t, files{
		"qmnist-test-images-idx3-ubyte": tinyImages,
		"qmnist-test-labels-idx2-int":   idx(typeInt32, labels, 3, 8),
	})
	wantTiny(t, set.Test)
	if set.Train != nil {
		t.Error("there is a training part")
	}
}

func TestOpenSkipsFolders(t *testing.T) {
	dir := writeFolder(t, files{"train-images.idx3-ubyte": tinyImages, "train-labels.idx1-ubyte": tinyLabels})
	must(t, os.Mkdir(filepath.Join(dir, "train-images-idx3-ubyte"), 0o777)) // as in Kaggle's archive
	set, err := Open(dir)
	must(t, err)
	wantTiny(t, set.Train)
	must(t, set.Close())
}

func TestElementTypes(t *testing.T) {
	for _, test := range []struct {
		element elementType
		values  any
		pixels  []float64
		labels  []string
	}{
		{typeInt8, []int8{-128, 127}, []float64{-128, 127}, []string{"-128", "127"}},
		{typeInt16, []int16{-300, 258}, []float64{-300, 258}, []string{"-300", "258"}},
		{typeInt32, []int32{-1, 1<<31 - 1}, []float64{-1, 1<<31 - 1}, []string{"-1", "2147483647"}},
		{typeFloat32, []float32{0.1, 2}, []float64{float64(float32(0.1)), 2}, []string{"0.1", "2"}},
		{typeFloat64, []float64{0.1, -2}, []float64{0.1, -2}, []string{"0.1", "-2"}},
	} {
		file := idx(test.element, test.values, 2)
		wantRows(t, openFiles(t, pair(file, file)).Train, test.pixels, test.labels...)
	}
}

func TestOpenRefusesBeforeAllocating(t *testing.T) {
	few := []byte{1, 2, 3}
	hugeImages, hugeLabels := idx(typeUint8, few, 1<<20, 28, 28), idx(typeUint8, few, 1<<20)
	badChecksum := gzipped(tinyImages)
	badChecksum[len(badChecksum)-5]++
	twoWidths := pair(tinyImages, tinyLabels)
	twoWidths["t10k-images-idx3-ubyte"], twoWidths["t10k-labels-idx1-ubyte"] = tinyLabels, tinyLabels

	for _, test := range []struct {
		contents files
		want     string
	}{
		{nil, "has no IDX files"},
		{files{"train-images-idx3-ubyte": tinyImages}, "has no labels"},
		{files{"t10k-labels-idx1-ubyte": tinyLabels}, "has no images"},
		{files{"a-train-images-idx3-ubyte": nil, "b-train-images-idx3-ubyte": nil}, "more than one set"},
		{files{"t10k-images-idx3-ubyte": nil, "test-labels-idx1-ubyte": nil}, "more than one set"},
		{twoWidths, "use files from one set"},
		{pair(nil, tinyLabels), "not an IDX file"},
		{pair([]byte("<html>"), tinyLabels), "not an IDX file"},
		{pair(tinyImages[:9], tinyLabels), "inside its header"},
		{pair(hugeImages, hugeLabels), "but it holds 19"},
		{pair(gzipped(hugeImages), hugeLabels), "but it holds 19"},
		{pair(slices.Concat(tinyImages, few), tinyLabels), "but it holds 25"},
		{pair(gzipped(hugeImages), tinyLabels), "claims 3 labels"},
		{pair(idx(typeFloat64, few, 1<<31, 1<<31, 4), tinyLabels), "impossible shape"},
		{pair(idx(typeUint8, few, 3, 2000, 2000), tinyLabels), "the limit is"},
		{pair(idx(typeUint8, few, 0, 28, 28), tinyLabels), "empty"},
		{pair(badChecksum, tinyLabels), "damaged"},
		{pair(badChecksum[:len(badChecksum)-6], tinyLabels), "cut short"},
		{pair(tinyLabels, tinyImages), "not of labels"},
		{pair(tinyImages, idx(typeFloat64, []float64{1, math.NaN(), 1}, 3)), "label 2 is NaN"},
	} {
		dir := writeFolder(t, test.contents)
		var err error
		allocated := allocatedBy(func() { _, err = Open(dir) })
		wantError(t, err, dir, test.want)
		if allocated > 1<<20 {
			t.Errorf("allocated %d bytes before the error %v", allocated, err)
		}
	}
}

func TestOpenKeepsToItsMemoryLimit(t *testing.T) {
	const rows, cols = 4000, 1000
	labels := idx(typeUint8, make([]byte, rows), rows)
	images := func(element elementType) []byte {
		return idx(element, make([]byte, rows*cols*element.size()), rows, cols)
	}
	for name, test := range map[string]struct {
		images        []byte
		bytesPerPixel int64
	}{
		"plain bytes":     {images(typeUint8), 0},
		"gzipped bytes":   {gzipped(images(typeUint8)), 1},
		"plain int8":      {images(typeInt8), 4},
		"gzipped int16":   {gzipped(images(typeInt16)), 4},
		"gzipped float32": {gzipped(images(typeFloat32)), 4},
		"plain int32":     {images(typeInt32), 8},
	} {
		dir := writeFolder(t, pair(test.images, labels))
		needed := test.bytesPerPixel*rows*cols + 4*rows
		allocated := allocatedBy(func() {
			_, err := Options{MaxMemory: needed - 1}.Open(dir)
			wantError(t, err, dir, "and the limit is")
		})
		if allocated > 1<<20 {
			t.Errorf("%s: allocated %d bytes before refusing", name, allocated)
		}
		allocated = allocatedBy(func() {
			set, err := Options{MaxMemory: needed}.Open(dir)
			must(t, err)
			if set.Unpacked() != needed {
				t.Errorf("%s: it claims to take %d bytes, want %d", name, set.Unpacked(), needed)
			}
			must(t, set.Close())
		})
		if allocated > uint64(needed)+1<<20 {
			t.Errorf("%s: allocated %d bytes under a limit of %d", name, allocated, needed)
		}
	}
}

func TestLongGzippedFilesAreConvertedWhole(t *testing.T) {
	const rows = 50_001
	var values []int16
	var pixels []float64
	var labels []string
	for i := range rows {
		value := i%997 - 500
		values = append(values, int16(value))
		pixels = append(pixels, float64(value))
		labels = append(labels, strconv.Itoa(value))
	}
	file := gzipped(idx(typeInt16, values, rows))
	wantRows(t, openFiles(t, pair(file, file)).Train, pixels, labels...)

	damaged := slices.Clone(file)
	damaged[len(damaged)-5]++ // its checksum
	for _, contents := range []files{pair(damaged, file), pair(file, damaged)} {
		_, err := Open(writeFolder(t, contents))
		wantError(t, err, "damaged")
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func FuzzIDX(f *testing.F) {
	for _, seed := range [][]byte{tinyImages, tinyLabels, idx(typeFloat32, []float32{1, 2}, 1, 2)} {
		f.Add(seed)
		f.Add(gzipped(seed))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		file, err := parseIDX(stored)
		if err != nil {
			return
		}
		if pixels, err := file.pixels(); err == nil {
			if rows, cols := pixels.Dims(); rows != file.shape[0] || rows*cols == 0 {
				t.Errorf("shape %v gave %d × %d pixels", file.shape, rows, cols)
			}
		}
		if labels, names, err := file.classes(); err == nil && int(slices.Max(labels)) != len(names)-1 {
			t.Errorf("the labels %v have the names %q", labels, names)
		}
	})
}
