// Loaded before the command, as a new source's file and its line in the list would be.
import { SOURCES } from "../../shared/engine/sources/index.ts";

/** A workload with the annotation `example.test/booked` is needed by whoever booked it. */
SOURCES.push({
  edges: ({ units }) =>
    units.flatMap(({ key, objects }) =>
      objects.flatMap(({ metadata: { annotations } }) => {
        const name = annotations?.["example.test/booked"];
        const source = { group: "example.test", kind: "Booking", namespace: "", name };
        return name ? { to: key, via: [], why: "rule", needs: [{ source, at: "booked" }] } : [];
      }),
    ),
});
