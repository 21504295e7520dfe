// Command _asm generates the amd64 and arm64 kernels of package micro.
// internal/micro/contract.go states what each kernel does.
//
// Each kernel is described once, in the operations of a [machine]. The description takes
// the element type and the vector width as parameters, and x86.go and arm64.go turn it
// into instructions.
//
// Usage:
//
//	go run . DIRECTORY
package main

import (
	"log"
	"os"
	"path/filepath"
)

// A target is an instruction set, and the shapes that fit its registers.
type target struct {
	name        string
	arch        string
	vectorBytes int
	registers   int
	span        int  // registers in a vector
	dotRows     int  // zero if it borrows another's float kernels
	paired      bool // has paired tiles
	byteGroup   int  // bytes that one instruction multiplies and adds up in each lane
	byteBias    int  // 128 if one factor of that instruction is signed
}

// NEON's vector is two registers. That gives it AVX2's strips, and a tile of 24 sums.
var targets = []target{
	{
		name: "AVX512", arch: "amd64", vectorBytes: 64, registers: 32, span: 1,
		dotRows: 4, paired: true, byteGroup: 4, byteBias: 128,
	},
	{name: "AVXVNNI", arch: "amd64", vectorBytes: 32, registers: 16, span: 1, byteGroup: 4, byteBias: 128},
	{name: "AVX2", arch: "amd64", vectorBytes: 32, registers: 16, span: 1, dotRows: 2, byteGroup: 2},
	{name: "NEONDot", arch: "arm64", vectorBytes: 32, registers: 32, span: 2, byteGroup: 4},
	{name: "NEON", arch: "arm64", vectorBytes: 32, registers: 32, span: 2, dotRows: 2, byteGroup: 2},
}

// These match internal/micro/contract.go.
const (
	tileStrips   = 3
	pairedStrips = 2
	maxWidth     = 8
	maxDotRows   = 4
	dotOutputs   = 5
	maxCells     = 5
	ddRows       = 4

	unitRow       = -1
	correctionRow = -2
	bitsRow       = -3
)

const cacheLine = 64

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run . DIRECTORY")
	}
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), text, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
