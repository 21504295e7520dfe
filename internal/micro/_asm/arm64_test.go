package main

import (
	"encoding/binary"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// LLVM must assemble the comment on each hand-encoded instruction to the word beside it.
func TestEncodingsAgreeWithLLVM(t *testing.T) {
	assembler, err := exec.LookPath("llvm-mc-19")
	if err != nil {
		t.Skip("llvm-mc-19 is not installed")
	}
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	assembly := string(files["neon_arm64.s"]) + string(files["neondot_arm64.s"])
	words := regexp.MustCompile(`WORD \$(0x\w+) // (.*)`).FindAllStringSubmatch(assembly, -1)
	command := exec.Command(assembler, "-triple=aarch64", "-mattr=+dotprod", "-show-encoding")
	command.Stdin = strings.NewReader(strings.Join(each(len(words), func(i int) string { return words[i][2] }), "\n"))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	encodings := regexp.MustCompile(`encoding: \[(.*)\]`).FindAllStringSubmatch(string(output), -1)
	if len(words) == 0 || len(encodings) != len(words) {
		t.Fatalf("LLVM encoded %d instructions of %d", len(encodings), len(words))
	}
	for i, word := range words {
		var b [4]byte
		if _, err := fmt.Sscanf(encodings[i][1], "0x%x,0x%x,0x%x,0x%x", &b[0], &b[1], &b[2], &b[3]); err != nil {
			t.Fatal(err)
		}
		if want := fmt.Sprintf("%#08x", binary.LittleEndian.Uint32(b[:])); word[1] != want {
			t.Errorf("%s is %s, want %s", word[2], word[1], want)
		}
	}
}

func TestRegistersLastThroughLoops(t *testing.T) {
	m := newARM64(target{})
	m.begin("f", "args")
	before, inside, count := m.newRegister(), m.newRegister(), m.newRegister()
	m.set(before, 1)
	m.set(count, 2)
	m.label("loop")
	m.increase(before, 1)
	m.set(inside, 3) // after the last mention of before
	m.countDown(count, unequal, "loop")
	after := m.newRegister()
	m.set(after, 4)

	numbers := m.allocate()
	if numbers[inside] == numbers[before] || numbers[inside] == numbers[count] || numbers[after] != 0 {
		t.Errorf("the allocation is %v", numbers)
	}
}
