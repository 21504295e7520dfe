package main

import (
	"fmt"
	"go/format"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// generate returns, by file name, each instruction set's assembly and the Go
// file that declares it.
func generate() (map[string][]byte, error) {
	files := map[string][]byte{}
	config := printer.Config{Name: "internal/micro/_asm", Pkg: "micro"}
	for _, set := range isas {
		g := &generator{Context: build.NewContext(), isa: set}
		g.ConstraintExpr("!purego")
		tables := g.byteTable()
		if set.dotRows > 0 {
			tables += g.floatTable()
		}
		file, err := g.Result()
		if err != nil {
			return nil, err
		}
		file.Includes = []string{"go_asm.h"}
		if g.needsVEX() {
			file.Includes = append(file.Includes, "vex_amd64.h")
		}
		if err := pass.Compile.Execute(file); err != nil {
			return nil, err
		}

		base := strings.ToLower(set.name) + "_amd64"
		files[base+".s"], err = printer.NewGoAsm(config).Print(file)
		if err != nil {
			return nil, err
		}
		stubs, err := printer.NewStubs(config).Print(file)
		if err != nil {
			return nil, err
		}
		files[base+".go"], err = format.Source(append(stubs, tables...))
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (g *generator) floatTable() string {
	heights := []int{1, g.width() / 2, g.width()}
	return fmt.Sprintf(`
		var floats%s = floatKernels{
			width: %d,
			dotRows: %d,
			overread: true,
			multiply: [tileHeights][tileStrips]func(*multiplyArgs)%s,
			multiplyListed: [tileStrips]func(*multiplyArgs)%s,
			move: [moveModes][kinds]func(*moveArgs)%s,
			scale: %s,
			leaders: %s,
			exp: %s,
			expColumns: %s,
			solve: [homeModes]func(*solveArgs)%s,
			factor: [homeModes]func(*solveArgs)%s,
			dots: [kinds][dotOutputs]func(*dotArgs)%s,
			multiplyDD: %s,
			mulAddDD: %s,
		}
	`, g.name, g.width(), g.dotRows,
		list(len(heights), func(h int) string {
			return list(tileStrips, func(n int) string { return g.multiply(heights[h], n+1) })
		}),
		list(tileStrips, func(n int) string { return g.multiplyListed(n + 1) }),
		list(len(moveModes), func(mode int) string {
			return list(len(kinds), func(k int) string { return g.move(moveModes[mode], kinds[k]) })
		}),
		g.scale(), g.leaders(), g.exp(), g.expColumns(),
		list(len(homeModes), func(mode int) string { return g.solve(homeModes[mode]) }),
		list(len(homeModes), func(mode int) string { return g.factor(homeModes[mode]) }),
		list(len(kinds), func(k int) string {
			return list(dotOutputs, func(n int) string { return g.dots(kinds[k], n+1) })
		}),
		g.multiplyDD(), g.mulAddDD())
}

func (g *generator) byteTable() string {
	return fmt.Sprintf(`
		var bytes%s = byteKernels{
			width: %d,
			tileRows: %d,
			group: %d,
			bias: %d,
			interleave: %s,
			total: %s,
			drain: %s,
			occupied: %s,
			multiply: [tileStrips]func(*byteMultiplyArgs)%s,
			pool: [MaxCells]func(*poolArgs)%s,
		}
	`, g.name, g.vectorBytes/4, g.width(), g.group(), g.bias(), g.interleave(), g.total(), g.drain(), g.occupied(),
		list(tileStrips, func(n int) string { return g.multiplyBytes(n + 1) }),
		list(maxCells, func(n int) string { return g.pool(n + 1) }))
}

// list returns a composite literal of n items.
func list(n int, item func(int) string) string {
	return "{\n" + strings.Join(each(n, item), ",\n") + ",\n}"
}

func each[T any](n int, item func(int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}
