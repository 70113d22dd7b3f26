process.on("message", (message) => process.send([message, process.argv.slice(2), process.execArgv]));
