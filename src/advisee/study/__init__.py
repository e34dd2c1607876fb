"""Study file, flow, storage, web app, recruiting, bots and export."""
