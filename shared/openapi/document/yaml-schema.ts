import * as yaml from "js-yaml";
import { getIn, isObject } from "../../util/json.ts";

/**
 * YAML as Kubernetes and its users read it: `yes` and `off` are booleans, `0644` is octal, and `<<` merges.
 * As keys those words stay text, or a schema with properties `on` and `yes` would have a duplicate key.
 */

const WORDS = new Map(
  Object.entries({ yes: true, on: true, no: false, off: false }).flatMap(([word, value]) =>
    [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)].map((form) => [form, value] as const),
  ),
);

export function booleanOfWord(word: string): boolean | undefined {
  return WORDS.get(word);
}

/** `yes`, `off` and the like, until it is known whether they are a key or a value. */
class Word {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
}

const asKey = (node: unknown): unknown => (node instanceof Word ? node.text : node);
const asValue = (node: unknown): unknown => (node instanceof Word ? WORDS.get(node.text) : node);

const boolTag = yaml.defineScalarTag<Word | boolean>(yaml.boolCoreTag.tagName, {
  implicit: true,
  implicitFirstChars: "tTfFyYnNoO".split(""),
  resolve: (source, ...rest) => (WORDS.has(source) ? new Word(source) : yaml.boolCoreTag.resolve(source, ...rest)),
  identify: () => false,
});

const intTag = yaml.defineScalarTag<number>(yaml.intCoreTag.tagName, {
  ...yaml.intCoreTag,
  resolve: (source, ...rest) =>
    /^0[0-7]+$/.test(source) ? Number.parseInt(source, 8) : yaml.intCoreTag.resolve(source, ...rest),
});

const mapTag = yaml.defineMappingTag<Record<string, unknown>>(yaml.mapTag.tagName, {
  create: yaml.mapTag.create,
  keys: yaml.mapTag.keys,
  get: yaml.mapTag.get,
  has: (map, key) => yaml.mapTag.has(map, asKey(key)),
  addPair: (map, key, value) =>
    // Pasted from a web page, it looks like indentation, and quietly moves the key to another level.
    typeof key === "string" && key.startsWith("\u00A0")
      ? "a no-break space is used as indentation"
      : yaml.mapTag.addPair(map, asKey(key), asValue(value)),
  identify: () => false,
});

const seqTag = yaml.defineSequenceTag<unknown[]>(yaml.seqTag.tagName, {
  create: yaml.seqTag.create,
  addItem: (list, item) => void list.push(asValue(item)),
  identify: () => false,
});

/** Examples carry these tags now and then. No rule needs their value. */
const textTags = ["binary", "timestamp"].map((name) =>
  yaml.defineScalarTag(`tag:yaml.org,2002:${name}`, { resolve: (source) => source, identify: () => false }),
);

export const SCHEMA = yaml.CORE_SCHEMA.withTags(yaml.mergeTag, boolTag, intTag, mapTag, seqTag, textTags);

/** Begins the `$ref` that stands for a value with an unknown tag. No real reference begins so. */
export const TAG_MARK = "!";

const unknownValue = (tag: string): { $ref: string } => ({
  $ref: tag.startsWith(TAG_MARK) ? tag : `${TAG_MARK}<${tag}>`,
});

export function isTagged(node: unknown): boolean {
  return isObject(node) && typeof node.$ref === "string" && node.$ref.startsWith(TAG_MARK);
}

const unknownTags = ["!", "tag:", ""].flatMap((prefix) => {
  const common = { matchByTagPrefix: true, identify: () => false };
  return [
    yaml.defineScalarTag(prefix, { ...common, resolve: (_source, _isExplicit, tag) => unknownValue(tag) }),
    yaml.defineSequenceTag(prefix, { ...common, create: unknownValue, addItem: () => {} }),
    yaml.defineMappingTag(prefix, {
      ...common,
      create: unknownValue,
      addPair: () => "",
      has: () => false,
      keys: Object.keys,
      get: (value) => getIn(value, ["$ref"]),
    }),
  ];
});

/**
 * For definitions, which are often cut from CloudFormation templates. A value such as `!Sub ...` becomes a reference
 * that cannot be followed, so that only a rule which runs into it is in doubt.
 */
export const DEFINITION_SCHEMA = SCHEMA.withTags(unknownTags);
