/** Made-up pasts for a Prometheus to start with. All times are Unix seconds. */

export interface Series {
  name: string;
  labels: Record<string, string>;
  samples: [time: number, value: number][];
}

/** One replica of a Redis, as its exporter would have reported it. */
export interface RedisReplica {
  labels: Record<string, string>;
  from: number;
  to: number;
  /** When a client sent a GET. */
  uses?: readonly number[];
  /** When its counts began again. */
  restarts?: readonly number[];
  /** When it was not scraped. */
  gaps?: readonly (readonly [from: number, to: number])[];
  /** The scrape interval. */
  every?: number;
}

export function scrapesOf({ from, to, gaps = [], every = 60 }: RedisReplica): number[] {
  const times = Array.from({ length: Math.floor((to - from) / every) + 1 }, (_, index) => from + index * every);
  return times.filter((time) => !gaps.some(([start, end]) => time >= start && time <= end));
}

/** As in Redis itself, a command has no series until its first use since the start. */
export function redisHistory(replica: RedisReplica): Series[] {
  const { labels, from, uses = [], restarts = [] } = replica;
  const startOf = (time: number): number => Math.max(from, ...restarts.filter((restart) => restart <= time));
  const series = (name: string, more: object, valueAt: (time: number) => number): Series => ({
    name,
    labels: { ...labels, ...more },
    samples: scrapesOf(replica).flatMap((time): Series["samples"] =>
      valueAt(time) > 0 ? [[time, valueAt(time)]] : [],
    ),
  });
  return [
    series("redis_start_time_seconds", {}, startOf),
    series("redis_commands_total", { cmd: "info" }, (time) => time - startOf(time) + 1),
    series(
      "redis_commands_total",
      { cmd: "get" },
      (time) => uses.filter((use) => use >= startOf(time) && use <= time).length,
    ),
    ...["redis_blocked_clients", "redis_pubsub_channels", "redis_pubsub_patterns"].map((name): Series => ({
      name,
      labels,
      samples: scrapesOf(replica).map((time) => [time, 0]),
    })),
  ];
}

/** In pieces, since a week of a large cluster is too long for one string. */
export function* openMetricsOf(history: readonly Series[]): Generator<string> {
  for (const { name, labels, samples } of history) {
    const pairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
    const selector = `${name}{${pairs.join(",")}}`;
    yield samples.map(([time, value]) => `${selector} ${value} ${time}\n`).join("");
  }
  yield "# EOF\n";
}
