package numpy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const magic = "\x93NUMPY"

// A header describes the array that follows it.
type header struct {
	dtype
	fortran bool
	shape   []int
}

var errHeader = errors.New("its header is damaged; save it again with numpy.save")

// splitHeader returns the header of a .npy file, and the bytes after it.
//
// The npyio package is no help here: it panics on a damaged header, allocates
// whatever length one claims, and lacks format version 3.
func splitHeader(file []byte) (header, []byte, error) {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	switch {
	case bytes.HasPrefix(file, []byte("PK\x03\x04")):
		return header{}, nil, errors.New("it is a .npz archive; unzip it and use the .npy files inside")
	case bytes.HasPrefix(file, []byte("\x1f\x8b")):
		return header{}, nil, errors.New("it is gzipped; gunzip it first")
	case !ok:
		return header{}, nil, errors.New("it is not a .npy file; write one with numpy.save")
	case len(rest) < 6:
		return header{}, nil, errHeader
	}

	var length uint32
	switch version := rest[0]; version {
	case 1:
		length, rest = uint32(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		length, rest = binary.LittleEndian.Uint32(rest[2:]), rest[6:]
	default:
		return header{}, nil, fmt.Errorf("it has format version %d; save it as version 1, 2 or 3", version)
	}
	const maxLength = 1 << 20
	if length > uint32(min(len(rest), maxLength)) {
		return header{}, nil, errHeader
	}
	h, err := parseHeader(string(rest[:length]))
	return h, rest[length:], err
}

// parseHeader reads a Python literal, with its keys in any order, such as
//
//	{'descr': '<f4', 'fortran_order': False, 'shape': (60000, 784), }
func parseHeader(text string) (h header, err error) {
	value := func(key, pattern string) string {
		match := regexp.MustCompile(`['"]` + key + `['"]\s*:\s*(` + pattern + `)`).FindStringSubmatch(text)
		if match == nil {
			return ""
		}
		return match[1]
	}
	descr := value("descr", `'[^']*'|"[^"]*"|\[`)
	order := value("fortran_order", `True|False`)
	shape := value("shape", `\(\s*(?:\d+L?\s*,\s*)*(?:\d+L?\s*)?\)`) // Python 2 wrote 784L
	if descr == "" || order == "" || shape == "" {
		return header{}, errHeader
	}
	if descr == "[" {
		return header{}, errors.New("it is a structured array; save its fields as one plain array of numbers")
	}
	if h.dtype, err = parseDtype(descr[1 : len(descr)-1]); err != nil {
		return header{}, err
	}
	h.fortran = order == "True"

	const maxAxes = 64 // as in NumPy
	for field := range strings.FieldsFuncSeq(shape, func(r rune) bool { return r < '0' || r > '9' }) {
		length, err := strconv.Atoi(field)
		if err != nil || len(h.shape) == maxAxes {
			return header{}, errHeader
		}
		h.shape = append(h.shape, length)
	}
	return h, nil
}
