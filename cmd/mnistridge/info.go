package main

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"
	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/datasets/mnist"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/kernels"
)

type info struct {
	Version   string        `json:"version"`
	CPU       string        `json:"cpu"`
	Threads   int           `json:"threads"`
	Available []string      `json:"available"`
	Kernel    string        `json:"kernel"`
	Sizes     kernels.Sizes `json:"sizes"`
	Cache     string        `json:"cache"`
}

func cpuName() string { return cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH) }

func (a *app) infoCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "info",
		Short:   "Show the CPU, its back ends, their block sizes and the cache folder",
		Example: `  mnistridge info --json`,
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			e := a.job.Engine
			i := info{
				Version: version(), CPU: cpuName(), Threads: workers.Of(e).Size(),
				Kernel: e.Kernels().Name(), Sizes: e.Kernels().Sizes(),
			}
			for _, backend := range kernels.Available() {
				i.Available = append(i.Available, backend.Name())
			}
			cache, err := mnist.Cache{}.Root()
			if err != nil {
				cache = "none: " + err.Error()
			}
			i.Cache = cache
			return a.show(i, i.print)
		},
	}
	a.engineFlags(c)
	a.jsonFlag(c)
	return c
}

func (i info) print(p *printer) {
	size := func(bytes int) string { return humanize.IBytes(uint64(max(bytes, 0))) }
	p.field("version", "%s, built with %s for %s/%s", i.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	p.field("CPU", "%s, %s", i.CPU, plural(i.Threads, "thread"))
	if caches := cpuid.CPU.Cache; caches.L1D > 0 {
		p.field("CPU caches", "L1 %s, L2 %s, L3 %s", size(caches.L1D), size(caches.L2), size(caches.L3))
	}
	p.field("available", "%s", strings.Join(i.Available, ", "))
	p.field("kernel", "%s", i.Kernel)
	p.field("float64", "tiles of %d × %d, in blocks of %d rows × %d columns",
		i.Sizes.Strip, i.Sizes.TileCols, i.Sizes.Depth, i.Sizes.BlockCols)
	p.field("float32", "tiles of %d × %d", i.Sizes.Strip, 2*i.Sizes.TileCols)
	p.field("bytes", "tiles of %d × %d, in blocks of %d rows",
		i.Sizes.ByteTileRows, i.Sizes.ByteTileCols, i.Sizes.ByteDepth)
	p.field("cache folder", "%s", i.Cache)
}
