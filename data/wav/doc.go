// Package wav reads and writes WAV audio as matrices with one row for each
// sample and one column for each channel.
//
// It reads integer PCM of any depth and 32- and 64-bit floating point, in RIFF,
// big-endian RIFX and RF64 files, with plain or extensible headers. For files on
// disk, data.Read and data.Write are more convenient.
package wav
