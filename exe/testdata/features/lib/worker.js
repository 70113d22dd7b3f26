const { parentPort, workerData } = require("node:worker_threads");
parentPort.postMessage(workerData * 7);
