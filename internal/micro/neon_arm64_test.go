//go:build !purego

package micro

import (
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// eachKernel calls do on every function in a table, with the path to it.
func eachKernel(table reflect.Value, path string, do func(path string, kernel reflect.Value)) {
	switch table.Kind() {
	case reflect.Func:
		do(path, table)
	case reflect.Array:
		for i := range table.Len() {
			eachKernel(table.Index(i), path+"."+string(rune('0'+i)), do)
		}
	case reflect.Struct:
		for i := range table.NumField() {
			eachKernel(table.Field(i), path+"."+table.Type().Field(i).Name, do)
		}
	}
}

func TestNEONHasEveryKernel(t *testing.T) {
	for _, table := range []any{floatsNEON, bytesNEON, bytesNEONDot} {
		eachKernel(reflect.ValueOf(table), "", func(path string, kernel reflect.Value) {
			// Nothing sums rows or their squares into float32, or factors a square that has no home.
			sumsIntoFloat32 := strings.HasPrefix(path, ".move.1.3.") || strings.HasPrefix(path, ".move.1.4.")
			if sumsIntoFloat32 || path == ".factor.0" {
				return
			}
			if name := runtime.FuncForPC(kernel.Pointer()).Name(); !strings.Contains(name, "NEON") {
				t.Errorf("%T%s is %q", table, path, name)
			}
		})
	}
}
