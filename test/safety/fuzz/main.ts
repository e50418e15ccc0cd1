// Searches generated objects. It runs as a process of its own, so that its memory can be capped and a hang ended.
//   node test/safety/fuzz/main.ts GENERATOR '{"numRuns":100,"seed":1}'
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { profileOf } from "../../../shared/add-ons/profile.ts";
import { whyHoldsData } from "../../../shared/add-ons/stored-data.ts";
import { AddressBook } from "../../../shared/addresses/address-book.ts";
import { GENERATORS } from "./generators.ts";

const book = new AddressBook([
  { namespace: "shop", name: "cache", clusterIPs: ["10.96.0.7"], hosts: ["dex.example.com"] },
  { namespace: "shop", name: "my-cache" },
  { namespace: "a", name: "a" },
  { namespace: "beacon", name: "beacon" },
]);
const [generator, parameters] = process.argv.slice(2);
let searched = 0;

await fc.assert(
  fc.asyncProperty(GENERATORS[generator], async (object) => {
    const { cutOff = "", mentions } = profileOf(
      { ...object, z: "beacon.beacon.svc", data: { ...object.data, z: "beacon.beacon.svc" } },
      { book },
    );
    whyHoldsData(object, []);
    assert.doesNotMatch(cutOff, /reading it failed/);
    // Whatever came before it, a plain address is found, or the object is in doubt.
    assert(cutOff || mentions.some(({ name }) => name === "beacon"));
    searched++;
  }),
  { ...JSON.parse(parameters), endOnFailure: true },
);
console.log(String(searched));
