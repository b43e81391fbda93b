-- Flags: no-writes
return require('lib.operations').all
