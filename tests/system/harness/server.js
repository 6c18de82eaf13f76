// `jitsight view` in the background, and plain requests to it.
'use strict';

const http = require('node:http');

// Gives the job with its `url`, `port` and `token`, and `ask`, which sends the token unless
// `headers` are given.
async function startServer(box, args, options) {
  const job = box.startJitsight(['view', ...args], options);
  const [url, port, token] = await job.printed(/^http:\/\/127\.0\.0\.1:(\d+)\/\?token=(\w+)$/m);
  const ask = (path, { method = 'GET', headers = { 'Jitsight-Token': token }, body } = {}) =>
    new Promise((resolve, reject) => {
      const settings = { host: '127.0.0.1', port, path, method, headers, agent: false };
      http.request(settings, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, text });
      }).on('error', reject).end(body);
    });
  return Object.assign(job, { url, port, token, ask });
}

module.exports = { startServer };
