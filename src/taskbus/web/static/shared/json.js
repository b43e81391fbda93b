// JSON that keeps every digit. A number that JavaScript would change (12.50, 2 ** 53 + 1) stays
// as its source text, which JSON.stringify writes back untouched.

export const parseJson = (text) =>
  JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );

export const isNumber = (value) => typeof value === "number" || JSON.isRawJSON(value);

export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

/** For arithmetic, where the nearest double will do. */
export const toNumber = (value) => Number(JSON.isRawJSON(value) ? value.rawJSON : value);

/** Text as it is; anything else as JSON. */
export const toText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** A user's key may be "constructor", which every object inherits. */
export const own = (object, key) => (isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined);
