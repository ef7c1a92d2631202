//! One request's way through the proxy. Any error ends the connection.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Instant;

use flate2::{Compression, read::GzEncoder};
use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimePrinter};
use serde_json::json;

use super::{Connection, Fault, Request, Shared};

const JSON: &str = "Content-Type: application/json\r\n";
const GZIP: &str = "Content-Encoding: gzip\r\n";
const TEXT: &str = "Content-Type: text/plain\r\n";

pub fn one_request(shared: &Shared, client: &Connection) -> io::Result<()> {
    let (target, headers) = client.read_head()?;
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    let mut request = Request {
        at: Instant::now(),
        resource: path.rsplit('/').next().unwrap().to_owned(),
        query: form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect(),
        accepts_gzip: headers
            .get("accept-encoding")
            .is_some_and(|names| names.contains("gzip")),
        fault: Fault::None,
        answer: None,
        compressed: false,
        bytes: 0,
    };
    request.fault = shared.rule.lock().unwrap()(&request);
    let index = {
        let mut requests = shared.requests.lock().unwrap();
        requests.push(request.clone());
        requests.len() - 1
    };
    let accept = match request.fault {
        Fault::Refuse(status) => return client.answer(status, TEXT, "Refused.\n"),
        Fault::Throttle(seconds) => {
            let headers = format!("{TEXT}Retry-After: {seconds}\r\n");
            return client.answer(429, &headers, "Too many requests.\n");
        }
        Fault::ErrorEvent(code) => {
            let status = json!({"kind": "Status", "status": "Failure", "code": code});
            let event = format!(r#"{{"type":"ERROR","object":{status}}}"#);
            return client.answer(200, JSON, &(event + "\n"));
        }
        Fault::TooNew => {
            client.send_head(504, &[TEXT, GZIP].concat())?;
            client.send_chunk(&gzip(
                "Timeout: Too large resource version. ".repeat(9).as_bytes(),
            )?)?;
            return client.send_chunk(&[]);
        }
        Fault::Empty => return client.answer(200, JSON, ""),
        Fault::Hang => return client.hang(),
        Fault::Json | Fault::Corrupt { json: true, .. } => "application/json",
        _ => headers.get("accept").map_or("*/*", String::as_str),
    };
    let encoding = match request.fault {
        Fault::Corrupt { .. } | Fault::Lag(..) | Fault::Repack { .. } => "identity",
        _ if request.accepts_gzip => "gzip",
        _ => "identity",
    };
    let upstream = shared.agent.get(format!("{}{target}", shared.server));
    let response = upstream
        .header("Authorization", &headers["authorization"])
        .header("Accept", accept)
        .header("Accept-Encoding", encoding)
        .call();
    let (head, body) = response.map_err(io::Error::other)?.into_parts();
    let status = head.status.as_u16();
    let content_type = head.headers["content-type"].to_str().unwrap();
    let compressed = head.headers.contains_key("content-encoding")
        || matches!(request.fault, Fault::Repack { .. });
    let note = |change: &dyn Fn(&mut Request)| change(&mut shared.requests.lock().unwrap()[index]);
    note(&|noted| {
        (noted.answer, noted.compressed) = (Some((status, content_type.to_owned())), compressed)
    });

    let date = date(&request.fault);
    let encoding = if compressed { GZIP } else { "" };
    let headers = format!("Content-Type: {content_type}\r\n{encoding}Date: {date}\r\n");
    client.send_head(status, &headers)?;
    let is_stream = status == 200 && request.query.contains_key("watch");
    let read = match content_type {
        _ if !is_stream => read_all,
        "application/json" => read_line,
        _ => read_frame,
    };
    let mut body = BufReader::new(body.into_reader());
    loop {
        let piece = read(&mut body)?;
        if piece.is_empty() {
            return client.send_chunk(&[]);
        }
        note(&|noted| noted.bytes += piece.len());
        pass_on(client, &piece, &request.fault)?;
    }
}

fn pass_on(client: &Connection, piece: &[u8], fault: &Fault) -> io::Result<()> {
    let half = &piece[..piece.len() / 2];
    match fault {
        Fault::StallHalfway => client.send_chunk(half).and_then(|()| client.hang()),
        Fault::CutHalfway => client
            .send_chunk(half)
            .and(Err(ErrorKind::ConnectionAborted.into())),
        Fault::Repack { short_by } => {
            let members = [gzip(half)?, gzip(&piece[half.len()..])?].concat();
            members[..members.len() - short_by]
                .chunks(7)
                .try_for_each(|crumb| client.send_chunk(crumb))
        }
        Fault::EndHalfway => client.send_chunk(half),
        Fault::Scramble => client.send_chunk(&[half, &vec![0xff; half.len()]].concat()),
        Fault::Corrupt { from, to, .. } => client.send_chunk(&replace(piece, from, to)),
        Fault::Lag(text, lag) if String::from_utf8_lossy(piece).contains(text) => {
            thread::sleep(*lag);
            client.send_chunk(piece)
        }
        _ => client.send_chunk(piece),
    }
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    read_all(&mut BufReader::new(GzEncoder::new(
        bytes,
        Compression::default(),
    )))
}

fn date(fault: &Fault) -> String {
    let skew = if let Fault::Skew(seconds) = *fault {
        seconds
    } else {
        0
    };
    let time = Timestamp::now() + SignedDuration::from_secs(skew);
    DateTimePrinter::new()
        .timestamp_to_rfc9110_string(&time)
        .unwrap()
}

fn replace(mut bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut replaced = Vec::new();
    while let Some(at) = bytes.windows(from.len()).position(|part| part == from) {
        replaced.extend([&bytes[..at], to].concat());
        bytes = &bytes[at + from.len()..];
    }
    [&replaced, bytes].concat()
}

fn read_all(body: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut all = Vec::new();
    body.read_to_end(&mut all).map(|_| all)
}

fn read_line(body: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    body.read_until(b'\n', &mut line).map(|_| line)
}

/// A protobuf watch event, with the length that precedes it.
fn read_frame(body: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut frame = Vec::new();
    body.take(4).read_to_end(&mut frame)?;
    let length = frame[..].try_into().map_or(0, u32::from_be_bytes);
    body.take(length.into()).read_to_end(&mut frame)?;
    Ok(frame)
}

impl Connection {
    /// The target and the headers of a GET, which is all that kubesnag may send.
    fn read_head(&self) -> io::Result<(String, HashMap<String, String>)> {
        let mut lines = BufReader::new(&self.socket).lines();
        let first = lines.next().ok_or(ErrorKind::UnexpectedEof)??;
        let target = first.strip_prefix("GET ").expect("only reads");
        let headers = lines.map_while(|line| {
            let line = line.ok()?;
            let (name, value) = line.split_once(": ")?;
            Some((name.to_lowercase(), value.to_owned()))
        });
        let target = target.trim_end_matches(" HTTP/1.1").to_owned();
        Ok((target, headers.collect()))
    }

    fn answer(&self, status: u16, headers: &str, body: &str) -> io::Result<()> {
        self.send_head(status, headers)?;
        if !body.is_empty() {
            self.send_chunk(body.as_bytes())?;
        }
        self.send_chunk(&[])
    }

    fn send_head(&self, status: u16, headers: &str) -> io::Result<()> {
        let head = format!("HTTP/1.1 {status} -\r\n{headers}Transfer-Encoding: chunked\r\n\r\n");
        self.send(head.as_bytes())
    }

    /// An empty one ends the body.
    fn send_chunk(&self, chunk: &[u8]) -> io::Result<()> {
        let size = format!("{:x}\r\n", chunk.len());
        self.send(&[size.as_bytes(), chunk, b"\r\n"].concat())
    }

    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        if self.silent.load(Ordering::SeqCst) {
            return self.hang();
        }
        (&self.socket).write_all(bytes)
    }

    /// Until the client gives up.
    fn hang(&self) -> io::Result<()> {
        io::copy(&mut &self.socket, &mut io::sink())?;
        Err(ErrorKind::ConnectionAborted.into())
    }
}
