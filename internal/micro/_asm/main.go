// Command _asm generates the amd64 kernels of package micro, from one
// description of each that takes the vector width and the tile shape.
// internal/micro/contract.go states what each kernel does.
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

// An isa is an instruction set, and the shapes that fit its registers.
type isa struct {
	name        string
	vectorBytes int
	registers   int
	dotRows     int  // zero if it borrows another's float kernels
	vnni        bool // has VPDPBUSD
}

var isas = []isa{
	{name: "AVX512", vectorBytes: 64, registers: 32, dotRows: 4, vnni: true},
	{name: "AVXVNNI", vectorBytes: 32, registers: 16, vnni: true},
	{name: "AVX2", vectorBytes: 32, registers: 16, dotRows: 2},
}

// These match internal/micro/contract.go.
const (
	tileStrips = 3
	maxWidth   = 8
	maxDotRows = 4
	dotOutputs = 5
	maxCells   = 5
	ddRows     = 4
)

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
