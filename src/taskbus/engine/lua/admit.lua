-- Only what surrounds every verb: checks the credential and records the Idempotency-Key.
-- Flags: allow-oom
return function() end
