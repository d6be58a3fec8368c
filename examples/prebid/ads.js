// Asks this site's own server about the reader, and runs an auction with the answer.

// The look-up runs while Prebid.js loads. If it fails, the auction goes on without it.
const audience = fetch("/audience").then((response) => response.json()).catch(() => ({}));

window.pbjs = window.pbjs || {que: []};
pbjs.que.push(async () => {
  // Prebid's adapter for Prebid Server sends plain OpenRTB, here to the example's own bidder.
  const bidder = `${location.origin}/bid`;
  pbjs.setConfig({
    s2sConfig: {
      enabled: true,
      accountId: "example",
      bidders: ["example"],
      endpoint: {p1Consent: bidder, noP1Consent: bidder},
    },
    userSync: {syncEnabled: false},
  });
  const user = await audience;
  document.getElementById("told").textContent = JSON.stringify(user, null, 2);
  await pbjs.requestBids({
    adUnits: [{code: "slot", mediaTypes: {banner: {sizes: [[300, 250]]}}, bids: [{bidder: "example"}]}],
    ortb2: {user},
  });
  const [winner] = pbjs.getHighestCpmBids("slot");
  if (winner) {
    pbjs.renderAd(document.getElementById("slot").contentDocument, winner.adId);
  }
});
