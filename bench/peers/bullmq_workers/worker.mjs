// The same as worker.py, on Node.
import { once } from "node:events";
import { Queue, Worker } from "bullmq";

const [mode, order] = [process.argv[2], JSON.parse(process.argv[3])];
const connection = { path: order.socket };

if (mode === "seed") {
  const queue = new Queue(order.queue, { connection });
  for (let first = 0; first < order.jobs; first += 1000) {
    const batch = Array.from({ length: Math.min(1000, order.jobs - first) }, (_, n) => ({
      name: "job",
      data: order.payload,
      opts: { priority: 1 + (n % order.priorities), removeOnComplete: order.remove },
    }));
    await queue.addBulk(batch);
  }
  await queue.close();
} else {
  let done = 0;
  const options = { connection, concurrency: order.concurrency };
  const workers = Array.from({ length: order.workers }, () => new Worker(order.queue, async () => void done++, options));
  await once(process.stdin.resume(), "end");
  await Promise.all(workers.map((worker) => worker.close()));
  console.log(done);
}
