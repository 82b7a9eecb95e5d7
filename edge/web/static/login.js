// The log-in form, with its countdown after wrong passwords.

import { element, write } from "./dom.js";

let ticking;

export function offerLogin(link) {
  const field = element("password");

  async function submit() {
    clearInterval(ticking);
    write("refusal", "");
    const { status, body } = await link.logIn(field.value);
    write("countdown", "");
    if (status === 200) field.value = "";
    else if (status !== 401) write("refusal", "skintrack cannot be reached.");
    else {
      write("refusal", body.wrong ? "That password was not accepted." : "There have been too many tries.");
      if (body.wrong) field.select();
      // A password that came during the wait was not looked at, so it is sent again.
      if (body.wait) countDown(body.wait, body.wrong ? null : submit);
    }
  }

  element("reveal").onchange = (event) => (field.type = event.target.checked ? "text" : "password");
  element("credentials").onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
}

function countDown(seconds, then) {
  const end = performance.now() + 1000 * seconds;
  function tick() {
    const left = Math.ceil((end - performance.now()) / 1000);
    write("countdown", left <= 0 ? "" : then ? `This password will be tried in ${left} s.` : `Try again in ${left} s.`);
    if (left > 0) return;
    clearInterval(ticking);
    then?.();
  }
  clearInterval(ticking);
  ticking = setInterval(tick, 200);
  tick();
}
