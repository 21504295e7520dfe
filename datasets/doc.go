// Package datasets describes labelled rows that are read block by block, in
// their stored type. Its subpackages read them from files, and the root package
// opens any of those by name. [FromRows], [FromSeq] and [Labelled] take the rows that a program has.
package datasets
