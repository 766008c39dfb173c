// Package store is the file format of saved models: one JSON object that
// starts with a Header. Floats are written with enough digits to be read back
// exactly.
package store
