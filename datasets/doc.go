// Package datasets describes labelled rows that are read block by block, in
// their stored type. Its subpackages read them from files.
package datasets
