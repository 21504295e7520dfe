package numpy

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/linalg"
)

// An Array is a member of a .npz archive, in C order. It holds text if Text is
// not nil, and numbers otherwise.
type Array struct {
	Shape   []int
	Numbers []float64
	Integer bool // the numbers are stored as int64
	Text    []string
	// Runs, for writing, takes the place of Numbers that do not lie side by side.
	// It may be ranged over more than once.
	Runs iter.Seq[[]float64]
}

// Scalar returns an array of no dimensions.
func Scalar(x float64, integer bool) Array { return Array{Numbers: []float64{x}, Integer: integer} }

// Vector returns an array of one dimension.
func Vector(x []float64) Array { return Array{Shape: []int{len(x)}, Numbers: x} }

// Matrix returns a copy of v as an array of two dimensions.
func Matrix(v linalg.View) Array {
	d := v.Clone()
	return Array{Shape: []int{d.Rows, d.Cols}, Numbers: d.Data}
}

// Strings returns an array of text.
func Strings(text []string) Array {
	return Array{Shape: []int{len(text)}, Text: append([]string{}, text...)}
}

// WriteArchive writes arrays, by name, as numpy.savez does. The same arrays
// always give the same bytes.
func WriteArchive(w io.Writer, arrays map[string]Array) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		if err := writeMember(archive, name+".npy", arrays[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

// writeMember encodes the array twice: a program that reads the archive as a
// stream needs a member's size and checksum before its contents.
func writeMember(archive *zip.Writer, name string, a Array) error {
	checksum := crc32.NewIEEE()
	var size byteCount
	if err := a.Write(io.MultiWriter(checksum, &size)); err != nil {
		return err
	}
	header := localHeader(name, uint64(size), checksum.Sum32())
	member, err := archive.CreateRaw(header)
	if err != nil {
		return err
	}
	header.Extra = nil // the central directory gets a ZIP64 field of its own
	return a.Write(member)
}

// localHeader describes a member that is stored with no compression.
func localHeader(name string, size uint64, checksum uint32) *zip.FileHeader {
	const (
		earliestDate = 1<<5 | 1 // 1 January 1980, which NumPy writes too
		plainVersion = 20
		zip64Version = 45
		zip64Field   = 1
	)
	header := &zip.FileHeader{
		Name: name, Method: zip.Store, CRC32: checksum, CompressedSize64: size, UncompressedSize64: size,
		CreatorVersion: plainVersion, ReaderVersion: plainVersion,
		ModifiedDate: earliestDate, //nolint:staticcheck // CreateRaw ignores Modified
	}
	if size >= math.MaxUint32 {
		header.CreatorVersion, header.ReaderVersion = zip64Version, zip64Version
		header.Extra = binary.LittleEndian.AppendUint16(header.Extra, zip64Field)
		header.Extra = binary.LittleEndian.AppendUint16(header.Extra, 16)   // the field's length
		header.Extra = binary.LittleEndian.AppendUint64(header.Extra, size) // uncompressed
		header.Extra = binary.LittleEndian.AppendUint64(header.Extra, size) // compressed
	}
	return header
}

// A byteCount is a writer that only counts.
type byteCount uint64

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

// Write writes the array as a .npy file.
func (a Array) Write(w io.Writer) error {
	descr, length := "<f8", 1
	for _, text := range a.Text {
		length = max(length, utf8.RuneCountInString(text))
	}
	if a.Text != nil {
		descr = "<U" + strconv.Itoa(length)
	} else if a.Integer {
		descr = "<i8"
	}
	shape := ""
	for _, n := range a.Shape {
		shape += strconv.Itoa(n) + ", "
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	// The data starts on 64 bytes, after the magic, the version, the header's length, the header and a newline.
	const framing = len(magic) + 2 + 2 + 1
	header += strings.Repeat(" ", -(framing+len(header))&63) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))

	out := bufio.NewWriter(w) // it keeps the first error for Flush
	_, _ = out.Write(append(start, header...))
	for _, text := range a.Text {
		padded := make([]rune, length)
		copy(padded, []rune(text))
		_ = binary.Write(out, binary.LittleEndian, padded)
	}
	runs := a.Runs
	if runs == nil {
		runs = slices.Chunk(a.Numbers, 1<<12)
	}
	var encoded []byte
	for run := range runs {
		encoded = appendWords(encoded[:0], run, a.Integer)
		if _, err := out.Write(encoded); err != nil {
			return err
		}
	}
	return out.Flush()
}

// appendWords appends numbers as little-endian float64, or else int64.
func appendWords(encoded []byte, numbers []float64, integer bool) []byte {
	for _, x := range numbers {
		word := math.Float64bits(x)
		if integer {
			word = uint64(int64(x))
		}
		encoded = binary.LittleEndian.AppendUint64(encoded, word)
	}
	return encoded
}
