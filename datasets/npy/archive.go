package npy

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/linalg"
)

// An Array is a member of a .npz archive, in C order. It holds text if Text is
// not nil, and numbers otherwise.
type Array struct {
	Shape   []int
	Numbers []float64
	Integer bool // the numbers are stored as int64
	Text    []string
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

// WriteArchive writes arrays, by name, as numpy.savez does.
func WriteArchive(w io.Writer, arrays map[string]Array) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		if err := arrays[name].Write(member); err != nil {
			return err
		}
	}
	return archive.Close()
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
	header += strings.Repeat(" ", -(len(magic)+5+len(header))&63) + "\n" // the data starts on 64 bytes

	out := bufio.NewWriter(w) // it keeps the first error for Flush
	_, _ = out.Write(append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header))), header...))
	for _, text := range a.Text {
		padded := make([]rune, length)
		copy(padded, []rune(text))
		_ = binary.Write(out, binary.LittleEndian, padded)
	}
	for _, x := range a.Numbers {
		word := math.Float64bits(x)
		if a.Integer {
			word = uint64(int64(x))
		}
		_, _ = out.Write(binary.LittleEndian.AppendUint64(out.AvailableBuffer(), word))
	}
	return out.Flush()
}

// ReadArchive reads every array of a .npz archive, which has size bytes.
func ReadArchive(r io.ReaderAt, size int64) (map[string]Array, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	arrays, room := map[string]Array{}, uint64(1<<28+16*size)
	for _, member := range archive.File {
		if member.UncompressedSize64 > room {
			return nil, errors.New("it unpacks to more than 16 times its size")
		}
		room -= member.UncompressedSize64
		if arrays[strings.TrimSuffix(member.Name, ".npy")], err = readMember(member); err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		}
	}
	return arrays, nil
}

func readMember(member *zip.File) (Array, error) {
	r, err := member.Open()
	if err != nil {
		return Array{}, err
	}
	file := memory.Aligned[uint8](int(member.UncompressedSize64))
	if _, err := io.ReadFull(r, file); err != nil {
		return Array{}, err
	}
	if _, err := io.Copy(io.Discard, r); err != nil { // the checksum is tested at the end
		return Array{}, err
	}
	return decode(file)
}

func decode(file []byte) (Array, error) {
	h, data, err := splitHeader(file)
	if err != nil {
		return Array{}, err
	}
	out := Array{Shape: h.shape, Integer: h.class == classInt}
	if slices.Contains(h.shape, 0) {
		return out, nil
	}
	if len(h.shape) == 0 {
		h.shape = []int{1}
	}
	a, err := newArray(h, data, len(file)-len(data))
	if err != nil {
		return Array{}, err
	}
	if a.isText() && (a.cols > 1 || a.class != classUnicode) {
		return Array{}, errors.New("its text is not a list of str")
	}
	var buffer []byte
	if !a.inPlace {
		buffer = memory.Aligned[uint8](len(data))
	}
	elements := a.native(0, a.rows, buffer)
	if !a.isText() {
		out.Numbers = make([]float64, a.rows*a.cols)
		a.widen(out.Numbers, elements)
		return out, nil
	}
	for element := range slices.Chunk(elements, a.size) {
		out.Text = append(out.Text, strings.TrimRight(string(cast[rune](element)), "\x00"))
	}
	return out, nil
}
