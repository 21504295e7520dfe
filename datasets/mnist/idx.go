package mnist

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
)

// An elementType is the third byte of an IDX file. Elements are big-endian.
type elementType byte

const (
	typeUint8   elementType = 0x08
	typeInt8    elementType = 0x09
	typeInt16   elementType = 0x0B
	typeInt32   elementType = 0x0C
	typeFloat32 elementType = 0x0D
	typeFloat64 elementType = 0x0E
)

// size returns the bytes in one element, or zero if there is no such type.
func (t elementType) size() int {
	switch t {
	case typeUint8, typeInt8:
		return 1
	case typeInt16:
		return 2
	case typeInt32, typeFloat32:
		return 4
	case typeFloat64:
		return 8
	}
	return 0
}

// heldSize returns the bytes in the type that images are held in: the narrowest
// of byte, float32 and float64 that is exact.
func (t elementType) heldSize() int {
	switch t {
	case typeUint8:
		return 1
	case typeInt32, typeFloat64:
		return 8
	}
	return 4
}

// at returns element i of data.
func (t elementType) at(data []byte, i int) float64 {
	switch t {
	case typeInt8:
		return float64(int8(data[i]))
	case typeInt16:
		return float64(int16(binary.BigEndian.Uint16(data[2*i:])))
	case typeInt32:
		return float64(int32(binary.BigEndian.Uint32(data[4*i:])))
	case typeFloat32:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(data[4*i:])))
	case typeFloat64:
		return math.Float64frombits(binary.BigEndian.Uint64(data[8*i:]))
	}
	return float64(data[i])
}

// An idxFile is an IDX file, plain or gzipped, whose header has been read.
type idxFile struct {
	stored     []byte
	element    elementType
	shape      []int
	rows, cols int // shape[0], and the product of the rest
}

var errNotIDX = errors.New("it is not an IDX file, plain or gzipped")

func parseIDX(stored []byte) (*idxFile, error) {
	r, err := inflated(stored)
	if err != nil {
		return nil, err
	}
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return nil, errNotIDX
	}
	f := &idxFile{stored: stored, element: elementType(magic[2])}
	dims := make([]uint32, magic[3])
	if magic[0] != 0 || magic[1] != 0 || f.element.size() == 0 || len(dims) == 0 {
		return nil, errNotIDX
	}
	if err := binary.Read(r, binary.BigEndian, dims); err != nil {
		return nil, errors.New("it ends inside its header; get a fresh copy")
	}

	const maxCells = math.MaxInt / 16 // so that no size in bytes overflows
	cells := 1
	for _, dim := range dims {
		if dim == 0 {
			return nil, fmt.Errorf("it is empty, with shape %v", dims)
		}
		if uint64(dim) > uint64(maxCells/cells) {
			return nil, fmt.Errorf("its header claims the impossible shape %v; get a fresh copy", dims)
		}
		cells *= int(dim)
		f.shape = append(f.shape, int(dim))
	}
	f.rows, f.cols = f.shape[0], cells/f.shape[0]
	return f, nil
}

func (f *idxFile) headerSize() int { return 4 + 4*len(f.shape) }

// size returns the bytes that the header says the plain file has.
func (f *idxFile) size() int { return f.headerSize() + f.rows*f.cols*f.element.size() }

// checkSize must pass before anything is allocated on the header's word.
func (f *idxFile) checkSize() error {
	held, err := inflatedSize(f.stored, f.size())
	if err == nil && held != f.size() {
		return fmt.Errorf("its header claims shape %v, or %d bytes, but it holds %d; get a fresh copy",
			f.shape, f.size(), held)
	}
	return err
}

// elements returns the bytes after the header. Those of a plain file are not
// copied.
func (f *idxFile) elements() ([]byte, error) {
	if err := f.checkSize(); err != nil {
		return nil, err
	}
	data, err := inflate(f.stored, f.size())
	if err != nil {
		return nil, err
	}
	return data[f.headerSize():], nil
}

// eachRun calls visit with the bytes of a few rows at a time, so that a gzipped
// file is never held whole. The file must have passed checkSize.
func (f *idxFile) eachRun(visit func(data []byte, firstRow, rows int) error) error {
	if !isGzip(f.stored) {
		return visit(f.stored[f.headerSize():], 0, f.rows)
	}
	r, err := inflated(f.stored)
	if err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, r, int64(f.headerSize())); err != nil {
		return errGzip
	}
	rowSize := f.cols * f.element.size()
	batch := max(1<<16/rowSize, 1)
	buffer := make([]byte, batch*rowSize)
	for firstRow := 0; firstRow < f.rows; firstRow += batch {
		rows := min(batch, f.rows-firstRow)
		data := buffer[:rows*rowSize]
		if _, err := io.ReadFull(r, data); err != nil {
			return errGzip
		}
		if err := visit(data, firstRow, rows); err != nil {
			return err
		}
	}
	return checkEnd(r)
}

// isGzip goes by contents, because browsers inflate files and keep their names.
func isGzip(stored []byte) bool { return bytes.HasPrefix(stored, []byte{0x1f, 0x8b}) }

var errGzip = errors.New("its gzip data is damaged or cut short; get a fresh copy")

// inflated returns a reader of the contents of a plain or gzipped file.
func inflated(stored []byte) (io.Reader, error) {
	if !isGzip(stored) {
		return bytes.NewReader(stored), nil
	}
	r, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, errGzip
	}
	return r, nil
}

// canHold reports whether a file is long enough for contents of the given size.
func canHold(stored []byte, size int) bool {
	if isGzip(stored) {
		const maxRatio = 1032 // the best that deflate can do
		return size/maxRatio <= len(stored)
	}
	return size <= len(stored)
}

// inflatedSize returns the size of a file's contents without allocating for
// them. It is quick if that size is the expected one.
func inflatedSize(stored []byte, expected int) (int, error) {
	if !isGzip(stored) {
		return len(stored), nil
	}
	// A gzip file ends with the size of its last member, modulo 2³².
	trailer := binary.LittleEndian.AppendUint32(nil, uint32(expected))
	if bytes.HasSuffix(stored, trailer) && canHold(stored, expected) && uint64(expected) <= math.MaxUint32 {
		return expected, nil
	}
	r, err := inflated(stored)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(io.Discard, r)
	if err != nil {
		return 0, errGzip
	}
	return int(size), nil
}

// inflate returns the contents of a plain or gzipped file. The latter's must
// have the given size.
func inflate(stored []byte, size int) ([]byte, error) {
	if !isGzip(stored) {
		return stored, nil
	}
	r, err := inflated(stored)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, errGzip
	}
	if err := checkEnd(r); err != nil {
		return nil, err
	}
	return data, nil
}

// checkEnd reads past the end of gzip data, since only that checks its checksum.
func checkEnd(r io.Reader) error {
	if _, err := io.CopyN(io.Discard, r, 1); !errors.Is(err, io.EOF) {
		return errGzip
	}
	return nil
}
